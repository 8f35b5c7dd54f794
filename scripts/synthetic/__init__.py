"""Seeded security-camera footage with known answers, for the tests and the sample videos.

    walk = across(person(1, top="red", bottom="blue"), 2, 8)
    scene = Scene([walk], effects=[rain()])
    scene.write("porch.mp4", 12)
    scene.box(walk, 5.0)  # x, y, width, height

Times are seconds on the scene's clock, places are shares of the frame, and pictures are BGR.
"""

from .effects import Camera, camera, clock, clouds, infrared, insect, leaves, light_switch, noise, rain, shake
from .scene import Scene
from .stills import crop, write_crowd
from .things import Car, Cat
from .video import write_video
from .walks import Walk, across
from .wardrobe import Person, person

__all__ = [
    "Camera", "Car", "Cat", "Person", "Scene", "Walk", "across", "camera", "clock", "clouds", "crop", "infrared",
    "insect", "leaves", "light_switch", "noise", "person", "rain", "shake", "write_crowd", "write_video",
]  # fmt: skip
