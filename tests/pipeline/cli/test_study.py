import subprocess
import sys


def test_study_help_and_eval_load_neither_scikit_learn_nor_matplotlib():
    program = (
        "import sys, personaworlds.pipeline.cli.study, personaworlds.pipeline.cli.eval; "
        "assert not {'sklearn', 'matplotlib'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", program], check=True)
