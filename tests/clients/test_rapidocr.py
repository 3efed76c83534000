"""RapidOCR reads the same text when its three sessions run on Triga. TRIGA_PAGE names a picture to read."""

import os

import numpy as np
import rapidocr
from PIL import Image, ImageDraw, ImageFont
from rapidocr.inference_engine.onnxruntime import main as engine

from bridge_hosts import open_in_onnxruntime


def printed_page():
    page = Image.new("RGB", (640, 200), "white")
    text = "Three horses draw one chariot.\nEach takes the part that suits it,\nand they arrive at 10:45."
    ImageDraw.Draw(page).multiline_text((20, 20), text, "black", ImageFont.load_default(32), spacing=20)
    return np.asarray(page)


def test_the_same_text(monkeypatch):
    page = os.environ.get("TRIGA_PAGE") or printed_page()
    expected = rapidocr.RapidOCR()(page).txts
    sessions = []

    def create_session(model, **_):
        sessions.append(open_in_onnxruntime(model, fallback=False))
        return sessions[-1]

    monkeypatch.setattr(engine, "InferenceSession", create_session)
    assert rapidocr.RapidOCR()(page).txts == expected
    assert len(expected) >= 3
    assert [session.get_providers()[0] for session in sessions] == ["triga"] * 3
