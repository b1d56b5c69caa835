_target_: warmth.Warmth
grid: 12
