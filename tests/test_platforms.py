import pytest

from scripts.platform_constraints import constraints, major_minor, obstacle


@pytest.mark.parametrize(
    ("python", "system", "machine", "version", "cure"),
    [
        ((3, 11), "Linux", "x86_64", "2.28", ""),
        ((3, 14), "Linux", "aarch64", "2.41", ""),
        ((3, 14), "Darwin", "arm64", "14.0", ""),
        ((3, 13), "Darwin", "arm64", "13.7.1", ""),
        ((3, 10), "Linux", "x86_64", "2.36", "3.11 to 3.14"),
        ((3, 15), "Linux", "x86_64", "2.36", "3.11 to 3.14"),
        ((3, 12), "Linux", "x86_64", "", "not Alpine"),
        ((3, 12), "Darwin", "x86_64", "15.1", "Intel Macs"),
        ((3, 12), "Darwin", "arm64", "12.7", "macOS 13 or later"),
        ((3, 14), "Darwin", "arm64", "13.0", "3.11 to 3.13"),
        ((3, 12), "Windows", "AMD64", "", "Linux or macOS"),
    ],
)
def test_a_platform_without_wheels_is_refused_with_a_cure(python, system, machine, version, cure):
    found = obstacle(python, system, machine, major_minor(version))
    assert cure in found and bool(found) == bool(cure)


def test_only_macos_13_is_free_to_take_an_older_onnx_runtime():
    (freed,) = set(constraints("Darwin", (14, 0)).splitlines()) - set(constraints("Darwin", (13, 7)).splitlines())
    assert freed.startswith("onnxruntime==")
    assert freed in constraints("Linux", (2, 36))
