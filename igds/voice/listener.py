"""From a stream of sound to decisions: the one path for the microphone and for recordings."""

from dataclasses import dataclass

import numpy as np

from igds.voice.endpoint import RecentSound, Speech
from igds.voice.spectrum import FRAMES_A_SECOND, RATE_HZ, Floats, periodicity
from igds.voice.verdict import Verdict, judge
from igds.voice.vocabulary import Vocabulary

BLOCK = RATE_HZ // 50  # samples fed at a time

# In frames of 10 ms.
_SHORT_PAUSE = 18  # ends a command that is clear and complete; a stop consonant is shorter
LONG_PAUSE = 54  # ends any other command, so that "twenty … one" is one number
_LAST_PAUSE = 75  # ends other speech, such as "don't …"
# Noise hides the soft ends of words, so that a hesitation seems longer.
_ABOVE_ROOM_DB, _HIDDEN = (17, 30), (20, 0)
SHORTEST, _LONGEST = 19, 500  # of a command; a tone or a click is shorter
_VOWEL, _PERIODIC = 5, 0.28  # every word has that many frames that repeat that well
_LEAD = 30  # of the room before the speech, from which an engine learns the noise
_ECHO = 12
_IDLE_STEP = 16  # a quiet room is looked at only this often, which no command is over within


@dataclass(frozen=True)
class Decision:
    verdict: Verdict
    began_s: float  # since the sound began
    at_s: float


class Listener:
    def __init__(self, vocabulary: Vocabulary) -> None:
        self.vocabulary = vocabulary
        self._sound = RecentSound()
        self._done = 0  # everything before this frame is dealt with
        self._judged = 0  # the end of the speech that the short pause didn't settle
        self._verdict: Verdict | None = None  # on that speech
        self._idle = False
        self._echoing = False

    def feed(self, samples: Floats) -> Decision | None:
        self._sound.extend(samples)
        if self._idle and not self._echoing and self._sound.unexamined < _IDLE_STEP:
            return None
        now = self._sound.now
        speech = self._sound.speech_since(self._done)
        self._idle = not speech
        if self._echoing:
            if now - (speech.end if speech else self._done) >= _ECHO:
                self.ignore_so_far()
            return None
        if not speech:
            self._done = max(self._done, now - LONG_PAUSE)
            return None
        return self._decide(speech, now - speech.end)

    def finish(self) -> Decision | None:
        """The sound has ended: decide as if the room had stayed quiet."""
        if not (speech := self._sound.speech_since(self._done)):
            return None
        pauses = range(max(self._sound.now - speech.end, _SHORT_PAUSE), 2 * _LAST_PAUSE)
        return next(filter(None, (self._decide(speech, pause) for pause in pauses)), None)

    def ignore_so_far(self, *, until_quiet: bool = False) -> None:
        """`until_quiet` also ignores an echo, and the rest of whatever is being said."""
        self._done, self._echoing = self._sound.now, until_quiet

    def hearing_speech(self) -> bool:
        return self._sound.speech_since(self._done) is not None

    def _decide(self, speech: Speech, pause: int) -> Decision | None:
        if pause < _SHORT_PAUSE:
            return None
        # The end wavers by a frame or two as the estimate of the room does.
        if abs(speech.end - self._judged) > 2:
            self._judged, self._verdict = speech.end, self._judge(speech)
        verdict = self._verdict
        if pause < _pause_after(verdict, speech):
            return None
        self.ignore_so_far()
        # A frame is known only once its window, of three frames, is over.
        at = speech.end + pause + 2
        began_s, at_s = speech.start / FRAMES_A_SECOND, at / FRAMES_A_SECOND
        return Decision(verdict, began_s, at_s) if verdict else None

    def _judge(self, speech: Speech) -> Verdict | None:
        if len(speech.frames) < SHORTEST:
            return None
        if speech.end - speech.start > _LONGEST:
            return Verdict("", why="too long for a command")
        if (periodicity(self._sound.samples(speech.start, speech.end)) > _PERIODIC).sum() < _VOWEL:
            return None
        start = max(speech.start - _LEAD, self._done - _ECHO, 0)
        heard = self.vocabulary.recognise(self._sound.samples(start, speech.end + _LEAD))
        return judge(heard, self.vocabulary, (speech.loud - start) / FRAMES_A_SECOND)


def _pause_after(verdict: Verdict | None, speech: Speech) -> int:
    if verdict and verdict.final:
        return _SHORT_PAUSE
    hidden = round(np.interp(speech.above_room_db, _ABOVE_ROOM_DB, _HIDDEN))
    return hidden + (_LAST_PAUSE if verdict and not verdict.meaning else LONG_PAUSE)
