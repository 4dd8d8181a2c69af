"""The production debate over stocks and past dates, scored against what the prices did next."""
