"""Running one stage: the runner, the scoring loop, and what keeps each optimizer honest."""
