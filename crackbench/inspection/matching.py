"""Which of a run's photos a survey knows already, whatever their names are now."""

from collections.abc import Collection, Mapping, Sequence

from msgspec import structs

from crackbench.errors import CrackbenchError
from crackbench.inspection.folder import KnownPhoto
from crackbench.inspection.inputs import SCALES, Facts
from crackbench.inspection.numbering import letters
from crackbench.inspection.open_photo import Contents


def match_photos(
    earlier: Sequence[KnownPhoto],
    contents: Mapping[str, Contents],
    facts: Mapping[str, Facts],
    typed: Collection[str],
) -> dict[str, KnownPhoto]:
    """Return each photo as the survey is to know it, by its name.

    Args:
        earlier: All that the survey has known.
        contents: This run's photos, by name.
        facts: What is said of them.
        typed: The options that were given now, and are not just remembered.
    """
    holders: dict[str, list[KnownPhoto]] = {}
    for photo in earlier:
        holders.setdefault(photo.pixels, []).append(photo)
        holders.setdefault(photo.sha256, []).append(photo)
    found: dict[str, KnownPhoto] = {}
    taken = set()
    for by_name in (True, False):  # of files with the same pixels, each keeps its own letters
        for name, own in contents.items():
            alike = (*holders.get(own.pixels, ()), *holders.get(own.files[0], ()))
            for photo in alike:
                if name not in found and photo.id not in taken and (photo.name == name) >= by_name:
                    found[name] = photo
                    taken.add(photo.id)
    named, count = {photo.name: photo for photo in earlier}, len(earlier)
    for name, own in contents.items():
        scale = _remembered_scale(facts[name], typed)
        if name in found:
            photo = found[name]
            if facts[name].unlisted and photo.name in facts.keys() - contents.keys():
                raise CrackbenchError(
                    f"{photo.name} is now called {name}. Change its name in the table of photos "
                    "too, so that it keeps its scale and its limit."
                )
            is_refused = photo.refused_scale == scale
        else:
            photo, count = KnownPhoto(letters(count), name, own.files[0]), count + 1
            is_refused = _is_for_other_pixels(facts[name], own, named.get(name))
        changes = dict(
            name=name, pixels=own.pixels, size=own.size, refused_scale=scale * is_refused
        )
        found[name] = structs.replace(photo, **changes)
    return found


def check_points(contents: Mapping[str, Contents], facts: Mapping[str, Facts]) -> None:
    """Refuse points that were given for the whole survey and lie in none of its photos."""
    usual = [name for name in contents if not facts[name].scale_row]
    if usual and not any(facts[name].source.fits(contents[name].size) for name in usual):
        height, width = contents[usual[0]].size
        raise CrackbenchError(
            f"The scale's points lie in no photo: {usual[0]} has {width}×{height} px. "
            "Give their x and y in px, from the top left corner."
        )


def _remembered_scale(facts: Facts, typed: Collection[str]) -> str:
    """Return a photo's scale in px as text, unless it was given now or is of another kind."""
    is_typed = "table" in typed if facts.scale_row else any(name in typed for name in SCALES)
    scale = facts.source.scale
    return repr((facts.source.points, scale.matrix.tolist())) if scale and not is_typed else ""


def _is_for_other_pixels(facts: Facts, new: Contents, replaced: KnownPhoto | None) -> bool:
    """Return whether a remembered scale does not hold for a new photo.

    Points belong to the photos in which they were picked. A number of mm per px holds for more
    photos from the same place, but not for a copy of another size.
    """
    if facts.source.points:
        return bool(replaced) or not facts.scale_row
    return bool(replaced and replaced.size and sorted(replaced.size) != sorted(new.size))
