"""What a pretrained image-text model of the SigLIP family sees in a photo, and in each of its regions.

The model sums up a picture's patches with one attention step. Repeating that step within a region costs
next to nothing, and finds small things that the whole picture's summary leaves out.
"""

import hashlib
import io
from collections.abc import Sequence
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
import platformdirs
from PIL import Image, ImageDraw

from inkbus.disk import atomic
from inkbus.models.arrays import Doubles, Floats
from inkbus.models.progress import Progress, silent

DEFAULT_PHOTO_MODEL = "google/siglip-base-patch16-224"
INSTALL = "pip install '.[photos]' in the checkout"

_WORDING = {
    "crane": "construction crane",
    "tick": "check mark",
    "cross": "cross sign",
    "writing": "handwritten text",
}
_OTHER_THINGS = (
    *("person", "man", "woman", "child", "crowd of people", "landscape", "city street", "building", "room"),
    *(
        "plant",
        "animal",
        "food",
        "machine",
        "texture",
        "logo",
        "document",
        "painting",
        "sky",
        "forest",
        "toy",
    ),
    *("insect", "statue", "piece of furniture", "tool", "boat", "bottle", "rock", "sign"),
)
"""So that a photo of none of the labels is not taken for the nearest."""
_PROMPTS_AT_ONCE = 16
_SUBPIXELS = 4
"""Along a patch, to measure how much of it a region covers."""


def is_installed() -> bool:
    return all(map(find_spec, ("torch", "transformers", "sentencepiece")))


class PhotoModel:
    """Threads may share one. Raises `ValueError` if the model cannot be had."""

    def __init__(self, name: str, labels: Sequence[str], progress: Progress = silent) -> None:
        """`name` is a folder, or a name on the Hugging Face hub."""
        self.name = str(Path(name).resolve()) if Path(name).is_dir() else name
        self._labels = tuple(labels)
        progress(f"Loading {name}", 0, None)
        model, processor = _load(self.name)
        self.fingerprint = _fingerprint(model)
        things = [
            *(_WORDING.get(each, each) for each in labels),
            *(t for t in _OTHER_THINGS if t not in labels),
        ]
        prompts = self._prompts(model, processor, [f"a photo of a {each}." for each in things], progress)
        self._weights = model.logit_scale.float().exp().item() * _unit(prompts).T
        self._bias = model.logit_bias.item()
        self._vision, self._pictures = model.vision_model, processor.image_processor
        self._head, self._vision.use_head = self._vision.head.float(), False

    def __reduce__(self) -> tuple[Any, ...]:
        """A cluster's workers each load their own."""
        return PhotoModel, (self.name, self._labels)

    def logits(self, photo: Image.Image, outlines: Sequence[Doubles]) -> Floats:
        """(1 + outlines, things): for the whole photo, and then within each outline.

        Outlines are in shares of the photo's size. The labels come first among the things.
        """
        import torch

        patches = torch.from_numpy(self.patches(photo))[None]
        covers = [_cover(outline, round(patches.shape[1] ** 0.5)) for outline in outlines]
        masks = torch.from_numpy(np.stack([np.ones(patches.shape[1], np.float32), *covers]))
        with torch.inference_mode():
            probes = self._head.probe.repeat(1, len(masks), 1)
            pooled = self._head.attention(probes, patches, patches, attn_mask=masks.clamp(min=1e-30).log())[0]
            pooled = pooled + self._head.mlp(self._head.layernorm(pooled))
        return np.asarray(_unit(pooled[0].numpy()) @ self._weights + np.float32(self._bias))

    def patches(self, photo: Image.Image) -> Floats:
        """(patches, width). This is nearly all of the work."""
        import torch

        torch.set_num_threads(1)  # Each worker has a core.
        pixels = self._pictures(images=photo, return_tensors="pt")["pixel_values"]
        with torch.inference_mode():
            states = self._vision(pixels.to(self._vision.post_layernorm.weight.dtype)).last_hidden_state
        return np.asarray(states[0].float().numpy())

    def _prompts(self, model: Any, processor: Any, texts: list[str], progress: Progress) -> Floats:
        """Their embeddings, which are cached, since they take as long as a hundred photos."""
        import torch

        key = hashlib.sha256(repr((self.fingerprint, texts)).encode()).hexdigest()[:16]
        path = platformdirs.user_cache_path("inkbus") / "prompts" / f"{key}.npz"
        with suppress(Exception), np.load(path) as cached:  # A zip file checks its own content.
            return np.asarray(cached["prompts"])
        length = model.config.text_config.max_position_embeddings
        tokens = processor.tokenizer(texts, padding="max_length", max_length=length, return_tensors="pt")
        parts: list[Floats] = []
        with torch.inference_mode():
            for some in tokens["input_ids"].split(_PROMPTS_AT_ONCE):
                progress("Reading the labels", len(parts) * _PROMPTS_AT_ONCE, len(texts))
                parts.append(model.text_model(some).pooler_output.float().numpy())
        content = io.BytesIO()
        np.savez(content, prompts=np.concatenate(parts))
        with suppress(OSError):
            path.parent.mkdir(parents=True, exist_ok=True)
            atomic.write(path, content.getvalue())
        return np.concatenate(parts)


def _load(name: str) -> tuple[Any, Any]:
    if not is_installed():
        raise ValueError(f"the photo model {name} needs the extra `photos`: run {INSTALL}")
    import torch
    import transformers

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    # Where the processor has bfloat16, it is over twice as fast. Elsewhere it is slower.
    native = hasattr(torch.cpu, "get_capabilities") and torch.cpu.get_capabilities().get("avx512_bf16")
    try:
        if (
            kind := transformers.AutoConfig.from_pretrained(name, trust_remote_code=False).model_type
        ) != "siglip":
            raise ValueError(f"it is a {kind} model, and not of the SigLIP family")
        dtype = torch.bfloat16 if native else torch.float32
        model = transformers.SiglipModel.from_pretrained(name, dtype=dtype, use_safetensors=True)
        return model.eval(), transformers.AutoProcessor.from_pretrained(name, trust_remote_code=False)
    except Exception as error:  # The errors of the hub, the network and the files share no narrower base.
        cause = str(error).strip().partition("\n")[0] or repr(error)
        raise ValueError(
            f"the photo model {name} cannot be downloaded or read: {cause} "
            "(--photo-model takes a folder that holds it, or `none` to do without)"
        ) from None


def _fingerprint(model: Any) -> str:
    """The same in either precision."""
    some = [
        weights.detach().flatten()[:64].bfloat16().float()
        for _, weights in sorted(model.state_dict().items())
    ]
    return hashlib.sha256(b"".join(each.numpy().tobytes() for each in some)).hexdigest()[:16]


def _cover(outline: Doubles, side: int) -> Floats:
    """The share of each patch that lies within an outline."""
    mask = Image.new("L", (side * _SUBPIXELS,) * 2)
    ImageDraw.Draw(mask).polygon((outline * mask.width).ravel().tolist(), 255, 255)
    return np.asarray(mask.reduce(_SUBPIXELS), np.float32).ravel() / np.float32(255)


def _unit(vectors: Floats) -> Floats:
    return np.asarray(vectors / np.linalg.norm(vectors, axis=1, keepdims=True))
