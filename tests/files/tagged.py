"""Made-up pictures, recordings and documents, with a name wherever their format can hold one."""

import io

import av
import numpy as np
import pikepdf
from PIL import Image, ImageCms, PngImagePlugin

PROFILE = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
#: The container, the sound's codec and the pictures'.
RECORDINGS = {
    "flac": ("flac", "flac", None),
    "m4a": ("ipod", "aac", None),
    "mp3": ("mp3", "mp3", None),
    "ogg": ("ogg", "flac", None),
    "opus": ("ogg", "libopus", None),
    "wav": ("wav", "pcm_s16le", None),
    "mov": ("mov", "pcm_s16le", "h264"),
    "mp4": ("mp4", "aac", "h264"),
    "webm": ("webm", "libopus", "libvpx-vp9"),
}


def noise(seed, mode="RGB"):
    pixels = np.random.default_rng(seed).integers(256, size=(32, 48, len(mode)), dtype=np.uint8)
    return Image.fromarray(pixels)


def picture(form, name, *, frames=1, mode="RGB", **options):
    """It lies on its side, and has a colour profile."""
    exif, text = Image.Exif(), PngImagePlugin.PngInfo()
    exif.update({0x0112: 6, 0x0131: name})
    text.add_text("parameters", name)
    text.add_text("workflow", name, zip=True)
    text.add(b"caBX", name.encode(), after_idat=True)
    xmp = f'<x:xmpmeta xmlns:x="adobe:ns:meta/">{name}</x:xmpmeta>'.encode()
    options |= {"exif": exif, "xmp": xmp, "pnginfo": text, "comment": name, "icc_profile": PROFILE}
    first, *rest = (noise(seed, mode) for seed in range(frames))
    if rest:
        options |= {"save_all": True, "append_images": rest, "duration": 70, "loop": 3}
        if form == "AVIF":  # with EXIF, Pillow 13.0 crashes as it writes an animation
            del options["exif"]
    first.save(file := io.BytesIO(), form, **options)
    return file.getvalue()


def recording(suffix, name):
    """A second of a tone. A video lies on its side."""
    form, sound_codec, picture_codec = RECORDINGS[suffix]
    with av.open(file := io.BytesIO(), "w", form) as container:
        container.metadata.update(title=name, comment=name)
        sound = container.add_stream(sound_codec, 48_000, layout="mono")
        sound.metadata.update(title=name, handler_name=name)
        if picture_codec:
            film = container.add_stream(picture_codec, 10, width=48, height=32)
            film.set_display_rotation(90)
            for seed in range(10):
                container.mux(film.encode(av.VideoFrame.from_image(noise(seed))))
            container.mux(film.encode())
        tone = (9000 * np.sin(np.arange(48_000) / 20)).astype(np.int16)
        frame = av.AudioFrame.from_ndarray(tone[None], layout="mono")
        frame.sample_rate, frame.pts = 48_000, 0
        container.mux(sound.encode(frame))
        container.mux(sound.encode())
    return file.getvalue()


def document(name):
    noise(0).save(file := io.BytesIO(), "PDF", title=name, author=name)
    with pikepdf.open(file) as pdf:
        pdf.Root.Metadata = pdf.pages[0].Metadata = pdf.make_stream(name.encode())
        pdf.attachments["notes.txt"] = name.encode()
        photo = pdf.pages[0].Resources.XObject.image
        photo.write(picture("JPEG", name), filter=pikepdf.Name.DCTDecode)
        pdf.save(tagged := io.BytesIO(), compress_streams=False, fix_metadata_version=False)
    return tagged.getvalue()
