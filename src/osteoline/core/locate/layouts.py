"""The pictures that the two landmark networks see, in adult millimetres."""

COARSE_SHAPE = (224, 192)
COARSE_STEP_MM = 1.15
COARSE_CELL_MM = 4 * COARSE_STEP_MM

FINE_SHAPE = (64, 64)
FINE_STEP_MM = 0.35
FINE_CELL_MM = 2 * FINE_STEP_MM
