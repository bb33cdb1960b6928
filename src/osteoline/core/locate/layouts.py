"""The pictures that the landmark networks see, in adult millimetres."""

COARSE_SHAPE = (224, 192)
COARSE_STEP_MM = 1.15
COARSE_CELL_MM = 4 * COARSE_STEP_MM

PATCH_SHAPE = (64, 64)
PATCH_CELL = 2
PATCH_STEPS_MM = {"wide": 0.6, "middle": 0.45, "fine": 0.35, "steady": 0.35}
