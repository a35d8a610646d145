"""The Python that Monty lacks and that models write.

A run gets only the definitions that it needs, chosen by name:

- `_builtin_NAME` replaces a built-in.
- `_MODULE__NAME` is a member of a module.
- `_with_NAME(x)` is put around `x` in `x.NAME`, and returns something that has that attribute.
- The rest are what `rewrite.rs` turns syntax into, and their parts.

Monty cannot pause inside one of its own functions, so whatever calls back into the code (a `key=`) is written here,
where that code may call tools and read rows.
"""

import datetime as _datetime
import functools as _functools
import itertools as _itertools
import json as _json
import re as _re
from typing import Any


def _lacking(name: str) -> Any:
    raise ModuleNotFoundError(f"the sandbox lacks `{name}`")


def _unless_module(name: str, value: Any) -> Any:
    return _lacking(name) if value is None else value


# Syntax


def _or(left: Any, right: Any) -> Any:
    return {**left, **right} if isinstance(left, dict) and isinstance(right, dict) else left | right


def _or_in_place(left: Any, right: Any) -> Any:
    if isinstance(left, (dict, set)):
        left.update(right)
        return left
    return left | right


def _is_set(value: Any) -> bool:
    return type(value).__name__ in ("set", "frozenset", "dict_keys", "dict_items")


def _compare(left: Any, right: Any, relation: Any) -> Any:
    if not (_is_set(left) and _is_set(right)):
        return relation(left, right)
    only_left, only_right = len(set(left) - set(right)), len(set(right) - set(left))
    return 0 in (only_left, only_right) and relation(only_left, only_right)


def _merged(*parts: Any) -> Any:
    merged = {}
    for part in parts:
        for name, value in part.items():
            if name in merged:
                raise TypeError(f"got multiple values for keyword argument '{name}'")
            merged[name] = value
    return merged


def _splice(items: Any, start: Any, stop: Any, step: Any, values: Any) -> None:
    if step is not None:
        _lacking("a[::step] = ...")
    before = items[:start] if start is not None else []
    after = items[max(len(before), len(items[:stop])) :]
    spliced = before + list(values) + after
    items.clear()
    items.extend(spliced)


def _are_durations(left: Any, right: Any) -> bool:
    return isinstance(left, _datetime.timedelta) and isinstance(right, _datetime.timedelta)


def _divide(left: Any, right: Any) -> Any:
    return left.total_seconds() / right.total_seconds() if _are_durations(left, right) else left / right


def _floor_divide(left: Any, right: Any) -> Any:
    return int(left.total_seconds() // right.total_seconds()) if _are_durations(left, right) else left // right


def _modulo(left: Any, right: Any) -> Any:
    if not isinstance(left, str):
        return left % right
    values = list(right) if isinstance(right, tuple) else [right]
    text, copied = "", 0
    for field in _re.finditer(r"%(?:\(([^)]*)\))?([-+ #0]*)(\d*)(\.\d+)?(.)", left):
        text += left[copied : field.start()]
        copied = field.end()
        name, flags, width, precision, kind = field.groups()
        if kind == "%":
            text += "%"
        elif name is None and not values:
            raise TypeError("not enough arguments for format string")
        else:
            text += _percent_field(values.pop(0) if name is None else right[name], flags, width, precision or "", kind)
    if values and not isinstance(right, dict):
        raise TypeError("not all arguments converted during string formatting")
    return text + left[copied:]


def _percent_field(value: Any, flags: str, width: str, precision: str, kind: str) -> str:
    if kind in "sr":
        return _builtin_format(
            str(value) if kind == "s" else repr(value), ("<" if "-" in flags else ">") + width + precision
        )
    if isinstance(value, str):
        raise TypeError(f"%{kind} format: a real number is required, not str")
    if kind in "diu":
        value, kind = int(value), "d"
        if precision:
            flags, width, precision = flags + "0", precision[1:], ""
    sign = "+" if "+" in flags else " " if " " in flags else ""
    align, zero = ("<", "") if "-" in flags else ("", "0" if "0" in flags else "")
    return _builtin_format(value, align + sign + ("#" if "#" in flags else "") + zero + width + precision + kind)


# The generators, by their place in the code, that have given what `next`, `any` or `all` was waiting for.
_stopped: set[int] = set()


def _stop_at(site: int, truth: Any, value: Any) -> Any:
    if truth is None or bool(value) == truth:
        _stopped.add(site)
    return value


def _until_stopped(site: int, items: Any) -> Any:
    return _itertools.takewhile(lambda _: site not in _stopped, items)


def _generated(site: int, items: Any) -> Any:
    _stopped.discard(site)
    return iter(items)


# Built-ins


def _builtin_next(items: Any, *default: Any) -> Any:
    # Monty's `map`, `filter`, `zip`, `enumerate` and `reversed` give lists.
    return next(iter(items) if isinstance(items, list) else items, *default)


def _builtin_sorted(items: Any, key: Any = None, reverse: bool = False) -> Any:
    if key is None:
        return sorted(items, reverse=reverse)
    items = list(items)
    keys = [key(item) for item in items]
    return [items[index] for index in sorted(range(len(items)), key=lambda index: keys[index], reverse=reverse)]


def _extreme(choose: Any, values: Any, key: Any, default: Any) -> Any:
    if key is None:
        return choose(*values, **default)
    items = list(values[0] if len(values) == 1 else values)
    if not items:
        return choose(items, **default)
    keys = [key(item) for item in items]
    return items[choose(range(len(items)), key=lambda index: keys[index])]


def _builtin_min(*values: Any, key: Any = None, **default: Any) -> Any:
    return _extreme(min, values, key, default)


def _builtin_max(*values: Any, key: Any = None, **default: Any) -> Any:
    return _extreme(max, values, key, default)


def _builtin_map(function: Any, *lists: Any) -> Any:
    return iter([function(*items) for items in zip(*lists)])


def _builtin_filter(test: Any, items: Any) -> Any:
    return iter([item for item in items if (item if test is None else test(item))])


def _builtin_format(value: Any, spec: str = "") -> str:
    return f"{value:{spec}}"


def _builtin_exit(status: Any = None) -> None:
    raise SystemExit()


def _builtin_quit(status: Any = None) -> None:
    raise SystemExit()


# Attributes


class _Holder:
    pass


def _having(name: str, value: Any) -> Any:
    holder = _Holder()
    setattr(holder, name, value)
    return holder


def _with_search_results(result: Any) -> Any:
    # The first read fetches the rows. Keeping them makes later reads free, and lets the code sort them in place.
    if hasattr(result, "_result"):
        rows = result.search_results
        result.search_results = rows
    return result


def _sort(items: Any, key: Any = None, reverse: bool = False) -> None:
    _splice(items, None, None, None, _builtin_sorted(items, key, reverse))


def _with_sort(items: Any) -> Any:
    return _having("sort", lambda **order: _sort(items, **order)) if isinstance(items, list) else items


def _with_is_integer(number: Any) -> Any:
    return _having("is_integer", lambda: number % 1 == 0) if isinstance(number, (int, float)) else number


def _with_from_iterable(_chain: Any) -> Any:
    return _having("from_iterable", lambda lists: iter([item for items in lists for item in items]))


def _of_datetime(kind: Any, name: str, value: Any) -> Any:
    return _having(name, value) if kind is _datetime.datetime else kind


def _combine(date: Any, time: Any, tzinfo: Any = None) -> Any:
    clock = (time.hour, time.minute, time.second, time.microsecond)
    return _datetime.datetime(date.year, date.month, date.day, *clock, tzinfo=tzinfo or time.tzinfo)


def _with_combine(kind: Any) -> Any:
    return _of_datetime(kind, "combine", _combine)


def _strptime(text: str, form: str) -> Any:
    # Monty wants every field that Python would default.
    given = _re.findall("%(.)", form)
    for letters, field, default in [
        ("Yy", "%Y", "1900"),
        ("mbBj", "%m", "1"),
        ("dj", "%d", "1"),
        ("HI", "%H", "0"),
        ("M", "%M", "0"),
    ]:
        if not any(letter in given for letter in letters):
            text, form = f"{text}|{default}", f"{form}|{field}"
    return _datetime.datetime.strptime(text, form)


def _with_strptime(kind: Any) -> Any:
    return _of_datetime(kind, "strptime", _strptime)


def _with_today(kind: Any) -> Any:
    return _of_datetime(kind, "today", lambda: _datetime.datetime.now())


def _with_utcnow(kind: Any) -> Any:
    return _of_datetime(kind, "utcnow", lambda: _datetime.datetime.now())


def _bound(kind: Any, name: str, day: Any, clock: Any) -> Any:
    if kind is _datetime.date:
        return _having(name, kind(*day))
    return (
        _having(name, kind(*clock))
        if kind is _datetime.time
        else _of_datetime(kind, name, _datetime.datetime(*day, *clock))
    )


def _with_min(kind: Any) -> Any:
    return _bound(kind, "min", (1, 1, 1), (0, 0))


def _with_max(kind: Any) -> Any:
    return _bound(kind, "max", (9999, 12, 31), (23, 59, 59, 999999))


def _duration(kind: Any, positional: Any, named: Any) -> Any:
    if not any(isinstance(amount, float) for amount in list(positional) + list(named.values())):
        return kind(*positional, **named)
    units = {"days": 86400, "seconds": 1, "microseconds": 1e-6, "milliseconds": 1e-3}
    units.update(minutes=60, hours=3600, weeks=604800)
    amounts = _merged(dict(zip(units, positional)), named)
    return kind(microseconds=round(sum([amount * units[unit] for unit, amount in amounts.items()]) * 1e6))


def _fractional(kind: Any) -> Any:
    return lambda *positional, **named: _duration(kind, positional, named)


def _isoformat(moment: Any, sep: str = "T", timespec: str = "auto") -> str:
    text = moment.isoformat().replace("T", sep)
    if timespec == "auto":
        return text
    whole = 26 if moment.microsecond else 19
    end = {"hours": 13, "minutes": 16, "seconds": 19, "milliseconds": 23, "microseconds": 26}[timespec]
    return (text[:19] + f".{moment.microsecond:06d}")[:end] + text[whole:]


def _with_isoformat(moment: Any) -> Any:
    if not isinstance(moment, _datetime.datetime):
        return moment
    return _having("isoformat", lambda *positional, **named: _isoformat(moment, *positional, **named))


def _ordinal(day: Any) -> int:
    return (_datetime.date(day.year, day.month, day.day) - _datetime.date(1, 1, 1)).days + 1


def _with_toordinal(day: Any) -> Any:
    return _having("toordinal", lambda: _ordinal(day))


def _with_fromordinal(kind: Any) -> Any:
    return _having("fromordinal", lambda ordinal: kind(1, 1, 1) + _datetime.timedelta(days=ordinal - 1))


def _with_isocalendar(day: Any) -> Any:
    return _having("isocalendar", lambda: tuple([int(part) for part in day.strftime("%G %V %u").split()]))


# Modules

_calendar__day_name: list[str] = [_datetime.date(2024, 1, day).strftime("%A") for day in range(1, 8)]
_calendar__month_name: list[str] = [""] + [_datetime.date(2024, month, 1).strftime("%B") for month in range(1, 13)]
_collections__OrderedDict: Any = dict
_datetime__UTC: Any = _datetime.timezone.utc  # noqa: UP017


def _calendar__isleap(year: int) -> bool:
    return year % 4 == 0 and (year % 100 != 0 or year % 400 == 0)


def _calendar__weekday(year: int, month: int, day: int) -> int:
    return _datetime.date(year, month, day).weekday()


def _calendar__monthrange(year: int, month: int) -> tuple[int, int]:
    first = _datetime.date(year, month, 1)
    return first.weekday(), (_datetime.date(year + month // 12, month % 12 + 1, 1) - first).days


def _copy__copy(value: Any) -> Any:
    return value.copy() if isinstance(value, (list, dict, set)) else value


def _copy__deepcopy(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _copy__deepcopy(item) for key, item in value.items()}
    return type(value)([_copy__deepcopy(item) for item in value]) if isinstance(value, (list, tuple, set)) else value


def _functools__reduce(function: Any, items: Any, *initial: Any) -> Any:
    items = list(initial) + list(items)
    value = _functools.reduce(function, items[:1])
    for item in items[1:]:
        value = function(value, item)
    return value


def _heapq__nsmallest(count: int, items: Any, key: Any = None) -> Any:
    return _builtin_sorted(items, key)[:count]


def _heapq__nlargest(count: int, items: Any, key: Any = None) -> Any:
    return _builtin_sorted(items, key, True)[:count]


def _itertools__product(*lists: Any, repeat: int = 1) -> Any:
    rows: Any = [()]
    for items in [list(items) for items in lists] * repeat:
        rows = [row + (item,) for row in rows for item in items]
    return iter(rows)


def _selections(items: Any, size: int, ordered: bool) -> Any:
    rows: Any = [()]
    places = range(len(items))
    for _ in range(size):
        rows = [row + (at,) for row in rows for at in places if at not in row and (ordered or not row or at > row[-1])]
    return iter([tuple([items[at] for at in row]) for row in rows])


def _itertools__combinations(items: Any, r: int) -> Any:
    return _selections(list(items), r, False)


def _itertools__permutations(items: Any, r: Any = None) -> Any:
    items = list(items)
    return _selections(items, len(items) if r is None else r, True)


def _itertools__groupby(items: Any, key: Any = None) -> Any:
    groups: Any = []
    for item in items:
        label = item if key is None else key(item)
        if not groups or groups[-1][0] != label:
            groups.append((label, []))
        groups[-1][1].append(item)
    return iter(groups)


def _plain(value: Any, default: Any) -> Any:
    if isinstance(value, dict):
        return {key: _plain(item, default) for key, item in value.items()}
    if isinstance(value, (list, tuple)):
        return [_plain(item, default) for item in value]
    return value if value is None or isinstance(value, (str, int, float)) else _plain(default(value), default)


def _json__dumps(value: Any, default: Any = None, **layout: Any) -> str:
    return _json.dumps(value if default is None else _plain(value, default), **layout)


def _operator__itemgetter(*keys: Any) -> Any:
    return lambda row: row[keys[0]] if len(keys) == 1 else tuple([row[key] for key in keys])


def _operator__attrgetter(name: str) -> Any:
    return lambda value: getattr(value, name)


def _pprint__pprint(value: Any, **layout: Any) -> None:
    pass


def _statistics__mean(numbers: Any) -> Any:
    numbers = list(numbers)
    if not numbers:
        raise ValueError("mean requires at least one data point")
    total = sum(numbers)
    return total // len(numbers) if isinstance(total, int) and total % len(numbers) == 0 else total / len(numbers)


def _statistics__median(numbers: Any) -> Any:
    numbers = sorted(numbers)
    if not numbers:
        raise ValueError("no median for empty data")
    middle = len(numbers) // 2
    return numbers[middle] if len(numbers) % 2 else (numbers[middle - 1] + numbers[middle]) / 2


def _time__sleep(seconds: float) -> None:
    pass
