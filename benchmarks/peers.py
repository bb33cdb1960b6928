"""Other libraries' methods, wrapped to give Osteoline's records."""

import cv2
import numpy as np
from skimage.filters import gaussian, sobel
from skimage.segmentation import active_contour

from osteoline import Analysis, Bone, Landmark, Part
from osteoline.core.geometry import resample
from osteoline.core.outline.polygon import visible_part

REFERENCE_SNAKE = {"sigma_mm": 0.25, "alpha": 0.001, "beta": 1, "gamma": 0.1, "max_num_iter": 300}


def skimage_snakes(radiograph, analysis, sigma_mm, **settings):
    """`active_contour` on the gradient magnitude, from each bone's shape-model fit."""
    pixel_mm = analysis.image.spacing_mm[0]
    parts = []
    for part in analysis.parts:
        bones = {}
        for name, bone in part.bones.items():
            start = resample(np.array(bone.steps["s1"]), 0.3 / pixel_mm, True)
            start = start[visible_part(radiograph.view.covers(start))]
            corner = np.maximum(start.min(axis=0) - 4 / pixel_mm, 0).astype(int)
            far = (start.max(axis=0) + 4 / pixel_mm).astype(int)
            window = radiograph.pixels[corner[0] : far[0], corner[1] : far[1]]
            edges = sobel(gaussian(window, sigma_mm / pixel_mm))
            snake = active_contour(
                edges / np.percentile(edges, 99),
                start - corner,
                w_line=1,
                w_edge=0,
                boundary_condition="periodic" if bone.closed else "fixed",
                **settings,
            )
            bones[name] = Bone(outline=(snake + corner).tolist(), closed=bone.closed)
        parts.append(Part(landmarks=part.landmarks, bones=bones))
    return Analysis(image=analysis.image, parts=parts)


class DlibLocator:
    """dlib's shape predictor, given the whole of an upright left-hand film as its box."""

    def __init__(self, cases, names):
        import dlib

        self.dlib, self.names = dlib, names
        pictures, shapes = [], []
        for case in cases:
            picture, zoom, box = self._prepared(case.read())
            points = (case.labels.parts[0].landmark_array(names) + 0.5) * zoom - 0.5
            marks = [dlib.point(round(column), round(row)) for row, column in points]
            pictures.append(picture)
            shapes.append([dlib.full_object_detection(box, marks)])
        options = dlib.shape_predictor_training_options()
        options.oversampling_amount, options.nu, options.tree_depth = 60, 0.05, 3
        options.cascade_depth, options.feature_pool_size, options.num_threads = 15, 800, 2
        options.oversampling_translation_jitter = 0.03
        self.predictor = dlib.train_shape_predictor(pictures, shapes, options)

    def _prepared(self, radiograph):
        zoom = 900 / len(radiograph.pixels)
        picture = cv2.resize(
            radiograph.pixels, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA
        )
        picture = cv2.equalizeHist(cv2.normalize(picture, None, 0, 255, cv2.NORM_MINMAX, cv2.CV_8U))
        return picture, zoom, self.dlib.rectangle(0, 0, picture.shape[1] - 1, picture.shape[0] - 1)

    def __call__(self, radiograph, start):
        picture, zoom, box = self._prepared(radiograph)
        points = (
            np.array([(p.y, p.x) for p in self.predictor(picture, box).parts()]) + 0.5
        ) / zoom - 0.5
        marks = {
            name: Landmark(point=tuple(point))
            for name, point in zip(self.names, points, strict=True)
        }
        return Analysis(parts=[Part(landmarks=marks)])
