UPDATE memory_habits SET areas = ['food'];
