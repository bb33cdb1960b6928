"""Bones and erosions as a DICOM Segmentation."""

import highdicom as hd
import numpy as np
from pydicom import Dataset
from pydicom.sr.codedict import codes

from osteoline.core.errors import OsteolineError
from osteoline.core.record import Analysis
from osteoline.core.version import VERSION
from osteoline.io.export.dicom_objects import NAME, identity, own_code, short, tracking_uid
from osteoline.io.export.regions import Region, regions

BONE, EROSION = codes.SCT.Bone, own_code("Bone erosion")
_CATEGORIES = {
    "bone": (codes.SCT.AnatomicalStructure, BONE),
    "erosion": (codes.SCT.MorphologicallyAbnormalStructure, EROSION),
}


def segmentation(source: Dataset, analysis: Analysis) -> Dataset:
    """One binary segment a region, so that bones may overlap."""
    shape = (source.Rows, source.Columns)
    found = [region for region in regions(analysis) if region.mask(shape)[1].any()]
    if not found:
        raise OsteolineError("there is no reliable outline to make a segment of")
    # With one whole plane a segment, the zeros that are never written take no memory.
    planes = np.zeros((len(found), *shape), np.uint8)
    for plane, region in zip(planes, found, strict=True):
        region.paint(plane, 1)
    result = hd.seg.Segmentation(
        [source],
        np.moveaxis(planes, 0, -1)[None],
        hd.seg.SegmentationTypeValues.BINARY,
        [_description(source, number, region) for number, region in enumerate(found, 1)],
        content_label="OSTEOLINE",
        **identity(902, "outlines"),
    )
    # A projection has no slice thickness, without which highdicom cannot read this optional group.
    result.SharedFunctionalGroupsSequence[0].pop("PixelMeasuresSequence", None)
    return result


def _description(source: Dataset, number: int, region: Region) -> hd.seg.SegmentDescription:
    return hd.seg.SegmentDescription(
        number,
        short(region.title),
        *_CATEGORIES[region.kind],
        algorithm_type="SEMIAUTOMATIC" if region.edited else "AUTOMATIC",
        algorithm_identification=hd.AlgorithmIdentificationSequence(
            NAME, codes.DCM.ArtificialIntelligence, VERSION
        ),
        tracking_uid=tracking_uid(source, region.title),
        tracking_id=region.title,
    )
