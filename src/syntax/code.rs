//! The stable codes of diagnostics. `docs/language.md` lists them for users.

pub const UNREADABLE: &str = "E0001";
pub const UNSUPPORTED: &str = "E0002";
pub const LIMIT: &str = "E0003";
pub const IMPORT: &str = "E0004";
pub const NO_MACHINE: &str = "E0005";
pub const USAGE: &str = "E0006";
pub const UNWRITABLE: &str = "E0007";
pub const NO_TESTS: &str = "E0008";
pub const SUITE: &str = "E0009";
pub const UNSUITABLE: &str = "E0010";
pub const ADAPTER: &str = "E0011";
/// Not a mistake: the verdict is inconclusive.
pub const BUDGET: &str = "E0012";

pub const TOKEN: &str = "E0101";
pub const SYNTAX: &str = "E0102";

pub const UNKNOWN_NAME: &str = "E0201";
pub const DUPLICATE: &str = "E0202";
pub const SHADOWING: &str = "E0203";
pub const AMBIGUOUS: &str = "E0204";
pub const CYCLE: &str = "E0205";
pub const DISAGREEMENT: &str = "E0206";

pub const TYPE_MISMATCH: &str = "E0301";
pub const ARGUMENTS: &str = "E0302";
pub const INTEGER_QUOTIENT: &str = "E0303";
pub const NOT_EXHAUSTIVE: &str = "E0304";
pub const NOT_CONSTANT: &str = "E0305";
pub const DOMAIN: &str = "E0306";
pub const REGEX: &str = "E0307";
pub const BAD_CONSTANT: &str = "E0308";

pub const MISPLACED: &str = "E0401";
pub const NOT_ASSIGNABLE: &str = "E0402";
pub const EFFECT: &str = "E0403";
pub const MISSING_RETURN: &str = "E0404";
pub const RECURSION: &str = "E0405";
pub const INTERNAL_ACTION: &str = "E0406";

pub const NO_START: &str = "E0801";
pub const NO_VALUE: &str = "E0802";
pub const LOOK_INSIDE: &str = "E0803";
pub const TOO_LARGE: &str = "E0804";
pub const INDEXED: &str = "E0805";
pub const UNSIZED: &str = "E0806";

pub const GRID: &str = "E1001";
pub const LAYOUT: &str = "E1002";
pub const ENTRY: &str = "E1003";
pub const NUMBER: &str = "E1004";
pub const COLUMN: &str = "E1005";
pub const NOT_CONVERTIBLE: &str = "E1006";

pub const DMN_FILE: &str = "E1101";
pub const FEEL: &str = "E1102";
pub const NO_RESULT: &str = "E1103";
