"""A user's own CUDA kernel, compiled, cached and tuned as smmforge's are. See docs/kernels.md."""

import functools
import itertools
import json
import numbers
import operator
import os
import re
import tempfile
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from . import _core
from ._kernel_tuning import Bar, Progress, run_tuner

FileName = str | os.PathLike[str]
Value = int | float | str

_MOST_CONFIGURATIONS = 2**20
_KEYWORDS = "budget output db strategy trials deadline seed progress stream"


class Tuning(NamedTuple):
    """The outcome of Kernel.tune. `untuned_seconds` is the time without a record, or 0."""

    params: dict[str, Value]
    seconds: float
    untuned_seconds: float
    trials: int


def _word(value: object, name: str) -> str:
    """Spells a value as its macro does."""
    word = str(int(value) if isinstance(value, numbers.Integral) else value)
    if not isinstance(value, numbers.Real | str) or not re.fullmatch(r"[\w.+:-]+", word, re.ASCII):
        raise ValueError(f"{value!r} is no value for {name}, which takes numbers and single words")
    return word


def _listed(tunables: Mapping[str, Iterable[Value]]) -> dict[str, list[Value]]:
    """Stops reading as soon as there are too many configurations."""
    listed: dict[str, list[Value]] = {}
    count = 1
    for name, given in tunables.items():
        if isinstance(given, str) or not isinstance(given, Iterable):
            raise TypeError(f"the tunable {name} is {given!r}, but must be a list of values")
        values = list(itertools.islice(given, _MOST_CONFIGURATIONS // count + 1))
        count *= max(len(values), 1)
        if count > _MOST_CONFIGURATIONS:
            raise ValueError(
                f"the tunables make too many configurations; at most {_MOST_CONFIGURATIONS} are "
                "allowed, counting the illegal ones"
            )
        listed[name] = [int(v) if isinstance(v, numbers.Integral) else v for v in values]
    return listed


def _is_int32(word: str) -> bool:
    return re.fullmatch(r"-?\d+", word) is not None and -(2**31) <= int(word) < 2**31


def _configuration_type(names: list[str]) -> type[tuple[Value, ...]]:
    """Callbacks get one of these for each of up to a million configurations, so it is a tuple.

    A named tuple would refuse some names that macros can have.
    """
    fields = {name: property(operator.itemgetter(i)) for i, name in enumerate(names)}
    shown = {"__repr__": lambda values: repr(dict(zip(names, values, strict=True)))}
    return type("Configuration", (tuple,), fields | shown)


def _sides(given: Any) -> list[int]:
    sides = list(given) if isinstance(given, tuple | list) else [given]
    if not 1 <= len(sides) <= 3:
        raise TypeError
    return [*map(operator.index, sides), 1, 1][:3]


class Kernel(_core.Launcher):
    """`source` is CUDA text or a path, and `name` is a __global__ function in it.

    Each of `sizes` and `tunables` is a macro there. `legal` and `launch` get their values as
    attributes, and `launch` returns the grid, the thread block and perhaps the bytes of dynamic
    shared memory. The default configuration is the first legal one.

    Calling the kernel launches it, with the sizes as keywords, on `stream` or on the current stream
    of the arrays' library. The call returns "exact", "neighbour" or "heuristic".
    """

    def __init__(
        self,
        source: FileName,
        name: str,
        *,
        launch: Callable[[Any], tuple[Any, ...]] | None = None,
        sizes: Iterable[str] = (),
        tunables: Mapping[str, Iterable[Value]] | None = None,
        legal: Callable[[Any], object] | None = None,
        include_dirs: Iterable[FileName] = (),
        options: Iterable[str] = (),
        params: FileName | None = None,
        tolerance: float = 0,
        scratch: Iterable[int] = (),
    ) -> None:
        for key, given in ("sizes", sizes), ("include_dirs", include_dirs), ("options", options):
            if isinstance(given, str | os.PathLike):
                raise TypeError(f"{key} must be a list, such as [{given!r}]")
        if not all(each is None or callable(each) for each in (launch, legal)):
            raise TypeError("launch and legal must be functions of a configuration")
        self.name = name
        self._launch, self._legal = launch, legal
        self._sizes = list(sizes)
        self._tunables = _listed(tunables or {})
        self._names = [*self._sizes, *self._tunables]
        self._params = None if params is None else os.path.abspath(params)
        self._records: dict[str, Any] = {}
        for each in self._names:
            if not isinstance(each, str) or not each.isidentifier():
                raise ValueError(f"{each!r} cannot name a size or a tunable")
            if each in self._sizes and each in _KEYWORDS.split():
                raise ValueError(f"{each} cannot name a size, since it is a keyword of Kernel.tune")
        words = {key: [_word(each, key) for each in self._tunables[key]] for key in self._tunables}
        # The library holds a value by its position, unless all of the tunable's are integers.
        self._by_position = [key for key in words if not all(map(_is_int32, words[key]))]
        self._named = _configuration_type(self._names)
        positions = set(scratch)
        if not positions <= set(range(64)):
            raise ValueError("scratch must list positions of arguments, from 0 to 63")
        is_file = not isinstance(source, str) or re.fullmatch(r"[^\n;{]*\.cuh?", source)
        flags = [*options, *(f"-I{os.path.abspath(folder)}" for folder in include_dirs)]
        self._make_again = functools.partial(
            Kernel,
            Path(source).absolute() if is_file else source,
            name,
            launch=launch,
            sizes=self._sizes,
            tunables=self._tunables,
            legal=legal,
            options=flags,
            params=self._params,
            tolerance=tolerance,
            scratch=positions,
        )
        super().__init__(
            name,
            None if is_file else os.fsencode(source),
            os.fsencode(source) if is_file else b"",
            flags,
            " ".join(self._sizes),
            " ".join(f"{key}={','.join(words[key])}" for key in words),
            legal is not None,
            tolerance,
            sum(1 << position for position in positions),
            b"" if params is None else Path(params).read_bytes(),
        )

    def configurations(self, /, **sizes: int) -> list[dict[str, Value]]:
        """Lists the legal configurations, with the default first. It needs no GPU."""
        known = tuple(self._sizes_in(sizes))
        return [
            dict(zip(self._tunables, row, strict=True))
            for row in itertools.product(*self._tunables.values())
            if self._legal is None or self._legal(self._named(known + row))
        ]

    def compile(self, arch: str | int, /, **values: Value) -> bytes:
        """Returns the cubin for the sizes, and for any tunables that are given. It needs no GPU."""
        number = re.fullmatch(r"(?:sm_)?(\d{2,3})", str(arch))
        if number is None:
            raise ValueError(f"{arch!r} is not an architecture such as 'sm_90'")
        chosen = {key: values.pop(key) for key in self._tunables if key in values}
        settings = ",".join(f"{key}={_word(value, key)}" for key, value in chosen.items())
        return self._compile(int(number[1]), values, settings)

    def tune(
        self,
        /,
        *arguments: object,
        budget: str | float = "1m",
        output: FileName | None = None,
        db: FileName = "smmforge.db",
        strategy: str = "guided",
        trials: int | None = None,
        deadline: float = 30,
        seed: int = 1,
        progress: bool | Callable[[Progress], object] = True,
        stream: object = None,
        **sizes: int,
    ) -> Tuning:
        """Tunes on copies of the arguments, in other processes. Later calls use the winner.

        The record is added to the parameter file `output`. The trials go to `db`, from which the
        same call resumes. The other keywords are the flags of `smmforge tune`.
        """
        problem = dict(zip(self._sizes, self._sizes_in(sizes), strict=True))
        bar = Bar() if progress is True else None
        with tempfile.TemporaryDirectory(prefix="smmforge-") as folder:
            capture = os.path.join(folder, "kernel.capture")
            file = Path(folder, "params.json") if output is None else Path(output).absolute()
            gpu, facts = self._capture(capture, arguments, {**sizes, "stream": stream})
            flags: dict[str, object] = {"budget": budget, "output": file, "db": os.fspath(db)}
            flags |= {"strategy": strategy, "trials": trials, "deadline": deadline, "seed": seed}
            words = [f"--{flag}={value}" for flag, value in flags.items() if value is not None]
            show = progress if callable(progress) else bar
            outcome = run_tuner(["--known-gpu", *facts, *words, capture], gpu, self._params, show)
            records = json.loads(file.read_bytes())["records"]
        subject = [f"user:{self.name}", problem, outcome["device"]]
        record = next(r for r in records if [r["family"], r["problem"], r["device"]] == subject)
        self.__setstate__(self._records | {repr(subject): record})
        result = Tuning(
            {key: self._value(key, word) for key, word in record["params"].items()},
            record.get("seconds", 0),
            record.get("heuristic_seconds", 0),
            sum(each["trials"] for each in outcome["results"]),
        )
        if bar is not None:
            untuned = f", from {result.untuned_seconds * 1e6:.1f}" if result.untuned_seconds else ""
            bar.finish(f"{self.name}: {result.seconds * 1e6:.1f} us{untuned}, with {result.params}")
        return result

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy reads the files again, and keeps what `tune` has found."""
        return self._make_again, (), self._records

    def __setstate__(self, records: dict[str, Any]) -> None:
        self._records = dict(records)
        self._use_records(json.dumps({"format": 1, "records": list(records.values())}))

    def _value(self, name: str, word: Value) -> Value:
        values = self._tunables.get(name, ())
        return next((each for each in values if _word(each, name) == str(word)), word)

    def _configuration(self, values: list[Any]) -> Any:
        for key in self._by_position:
            at = self._names.index(key)
            values[at] = self._tunables[key][values[at]]
        return self._named(values)

    def _is_legal(self, values: list[int]) -> bool:
        return self._legal is None or bool(self._legal(self._configuration(values)))

    def _geometry(self, values: list[int]) -> list[int]:
        if self._launch is None:
            raise ValueError(f"{self.name} was made without launch=, so it cannot be launched")
        answer = self._launch(self._configuration(values))
        try:
            grid, block, *rest = answer
            (shared_bytes,) = rest or [0]
            return [*_sides(grid), *_sides(block), operator.index(shared_bytes)]
        except (TypeError, ValueError):
            raise TypeError(
                f"launch returned {answer!r}, but must return (grid, block) or (grid, block, "
                "shared bytes), where the first two are integers or tuples of up to three"
            ) from None
