"""Make a student's text and outputs inert: formgrader serves them to a logged-in TA."""

import re
import string

from clements.limits import MB
from clements.submission.notebook import text
from clements_student.values import Json

MAX_OUTPUTS = 50
MAX_PICTURE = 2 * MB
MAX_PICTURES = 20 * MB
MAX_SOURCE = 100_000
SIGNATURES = {"image/png": "iVBORw0KGgo", "image/jpeg": "/9j/"}
BASE64 = (string.ascii_letters + string.digits + "+/=").encode()

# The start of a tag, an entity, a link, or a TeX command that makes links, styles or macros.
ACTIVE = re.compile(
    r"<(?=[A-Za-z/!?])|&(?=#|\w+;)|\](?=[(:])"
    r"|\\(?=href|style|class|cssId|require|unicode|bbox|mmlToken|data|[gex]?def|let|(re)?new|Declare)"
)
ATTACHED = re.compile(r"(!\[[\w .-]*\]\(attachment:([\w.-]+)\))")
CONTROL = re.compile(r"\x1b\[[0-9;]*[A-Za-z]|[\x00-\x08\x0b-\x1f\x7f]")


def plain(value: Json, limit: int) -> str:
    whole = text(value)
    return CONTROL.sub("", whole[:limit]) + ("\n[cut short]" if len(whole) > limit else "")


class Sanitizer:
    """One per notebook, since pictures share an allowance."""

    def __init__(self, text_limit: int) -> None:
        self.text_limit, self.room, self.text_room = text_limit, MAX_PICTURES, 25 * text_limit

    def markdown(self, source: str, attachments: Json) -> tuple[str, Json]:
        """A zero-width space disarms markup, and leaves it reading as the student typed it."""
        kept = {}
        pieces = ATTACHED.split(plain(source, MAX_SOURCE))
        written = [ACTIVE.sub("\\g<0>\u200b", pieces[0])]
        for link, name, after in zip(pieces[1::3], pieces[2::3], pieces[3::3], strict=True):
            formats = attachments.get(name) if isinstance(attachments, dict) else None
            for kind in SIGNATURES:
                if picture := self._picture(formats, kind):
                    kept[name] = {kind: picture}
            written += [link if name in kept else ACTIVE.sub("\\g<0>\u200b", link)]
            written += [ACTIVE.sub("\\g<0>\u200b", " " + after if after[:1] in "(:" else after)]
        return "".join(written), kept

    def _picture(self, formats: Json, kind: str) -> str:
        picture = text(formats.get(kind)).replace("\n", "") if isinstance(formats, dict) else ""
        fits = len(picture) <= min(MAX_PICTURE, self.room)
        if (
            fits
            and picture.startswith(SIGNATURES[kind])
            and not picture.encode().translate(None, BASE64)
        ):
            self.room -= len(picture)
            return picture
        return ""

    def outputs(self, found: Json) -> list[Json]:
        """Only text and PNG are kept."""
        kept: list[Json] = []
        room = max(min(self.text_limit, self.text_room), 100)

        def bounded(value: Json) -> str:
            nonlocal room
            result = plain(value, max(room, 100))
            room, self.text_room = room - len(result), self.text_room - len(result)
            return result

        everything = found if isinstance(found, list) else []
        for output in everything[:MAX_OUTPUTS] + everything[MAX_OUTPUTS:][-1:]:
            match output:
                case {"output_type": "stream", "text": lines}:
                    name = "stderr" if output.get("name") == "stderr" else "stdout"
                    kept.append({"output_type": "stream", "name": name, "text": bounded(lines)})
                case {"output_type": "error"}:
                    kept.append(
                        error(plain(output.get("ename"), 100), bounded(output.get("evalue")))
                    )
                case {"output_type": "display_data" | "execute_result" as kind, "data": dict(data)}:
                    shown = {"text/plain": bounded(data.get("text/plain")) or "[not kept]"}
                    if picture := self._picture(data, "image/png"):
                        shown["image/png"] = picture
                    count = {"execution_count": None} if kind == "execute_result" else {}
                    kept.append({"output_type": kind, "data": shown, "metadata": {}, **count})
        return kept


def error(name: str, message: str) -> Json:
    lines = [f"{name}: {message}"]
    return {"output_type": "error", "ename": name, "evalue": message, "traceback": lines}
