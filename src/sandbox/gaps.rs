//! The Python that the sandbox lacks, and how to tell its use from a mistake in the code.

use monty_types::{ExcType, MontyException};

/// Modules that Monty has, and that code may import.
pub(super) const NATIVE_MODULES: &[&str] = &[
    "__future__",
    "base64",
    "binascii",
    "collections",
    "dataclasses",
    "datetime",
    "functools",
    "itertools",
    "json",
    "math",
    "re",
    "typing",
    "unicodedata",
];

/// For the prompt: the modules worth naming, of those that code may import.
pub const MODULES: &[&str] = &[
    "calendar",
    "collections",
    "copy",
    "dataclasses",
    "datetime",
    "functools",
    "heapq",
    "itertools",
    "json",
    "math",
    "operator",
    "re",
    "statistics",
    "typing",
];

/// For the prompt: the keywords and built-in names that fail as `unsupported`.
pub const LACKS: &[&str] = &[
    "match",
    "yield",
    "async",
    "class A(B)",
    "@property",
    "@staticmethod",
    "@classmethod",
    "open",
    "input",
    "eval",
    "exec",
    "globals",
    "locals",
    "vars",
    "dir",
];

/// CPython's built-in names that neither Monty nor the prelude has.
const BUILTINS: &str = "__import__ aiter anext ascii breakpoint bytearray callable classmethod compile complex delattr \
    dir eval exec globals help input issubclass locals memoryview staticmethod super vars ConnectionError EOFError \
    IOError Warning UserWarning DeprecationWarning";

/// The rest of CPython's built-in names in lower case.
const OTHER_BUILTINS: &str = "abs all any bin bool bytes chr copyright credits dict divmod enumerate exit filter float \
    format frozenset getattr hasattr hash hex id int isinstance iter len license list map max min next object oct open \
    ord pow print property quit range repr reversed round set setattr slice sorted str sum tuple type zip";

/// Attributes that CPython's own types have, and Monty's lack.
const ATTRIBUTES: &str = "as_integer_ratio astimezone bit_count bit_length conjugate ctime denominator \
    difference_update dst fold format_map from_bytes fromhex fromisocalendar fromtimestamp imag intersection_update \
    isprintable lastgroup lastindex maketrans move_to_end numerator real resolution symmetric_difference_update \
    timetuple to_bytes translate tzname utcfromtimestamp utcoffset utctimetuple with_traceback";

/// Parts of the `TypeError`s that only Monty raises.
const TYPE_ERRORS: &[&str] = &[
    "not yet support",
    "is not supported",
    "are not supported",
    "'type' object is not subscriptable",
    "for |: 'type'",
    "for %: 'str'",
    "between instances of 'set' and 'set'",
    "for *: 'datetime.timedelta' and 'float'",
];

pub(super) fn is_missing_builtin(name: &str) -> bool {
    BUILTINS.split(' ').any(|builtin| builtin == name)
}

pub(super) fn may_be_built_in(name: &str) -> bool {
    !name.starts_with(|first: char| first.is_ascii_lowercase())
        || !name.is_ascii()
        || is_missing_builtin(name)
        || OTHER_BUILTINS.split(' ').any(|builtin| builtin == name)
}

/// Whether CPython would likely have run the code that raised this.
pub(super) fn is_gap(exception: &MontyException) -> bool {
    let message = exception.message().unwrap_or_default();
    match exception.exc_type() {
        ExcType::ImportError | ExcType::ModuleNotFoundError => true,
        ExcType::NotImplementedError => message.contains("support") || message.contains("implemented"),
        ExcType::AttributeError => {
            let name = message.rsplit('\'').nth(1).unwrap_or_default();
            message.trim_start_matches('\'').starts_with("module")
                || name.starts_with("__")
                || ATTRIBUTES.split(' ').any(|attribute| attribute == name)
        }
        ExcType::TypeError => TYPE_ERRORS.iter().any(|part| message.contains(part)),
        _ => false,
    }
}
