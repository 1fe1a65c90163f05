//! The names that people bring from C#, Spec Explorer, TLA+ and Rust, and what Sennit has instead.

/// The first word for the kind of thing, the names in lower case, and the advice.
#[rustfmt::skip]
const HABITS: &[(&str, &str, &str)] = &[
    ("type", "i8 i16 i32 i64 i128 isize integer long short", "write `int`, which has no bounds, or a range such as `-128..128`"),
    ("type", "nat uint ulong byte u8 u16 u32 u64 u128 usize", "write `int`, which has no bounds, or a range such as `0..256`"),
    ("type", "f32 f64 float double decimal", "write `real`, which is exact"),
    ("type", "boolean", "write `bool`"),
    ("type", "str char", "write `string`"),
    ("type", "vec vecdeque list sequence sequencecontainer queue stack", "write `Seq<T>`"),
    ("type", "array", "write `[T; N]`, or `Seq<T>` if its length changes"),
    ("type", "hashset btreeset setcontainer", "write `Set<T>`"),
    ("type", "hashmap btreemap dictionary dict mapcontainer", "write `Map<K, V>`"),
    ("type", "nullable optional maybe", "write `Option<T>`"),
    ("type", "void unit", "leave out the arrow and the type where there is no result"),
    ("variable", "null nil", "write `None`, in a value of type `Option<T>`"),
    ("variable", "self this", "name a machine's variable alone, as in `count += 1;`"),
    ("variable", "break continue", "a loop ends only by its condition or by `return`; keep a `var done = false;` in the condition"),
    ("variable", "skip", "leave it out: a block may be empty"),
    ("variable", "condition", "write `require condition;`, or put it after the rule's `where`"),
    ("variable", "contracts contract", "write `require condition;` to disable a step, and `assert condition;` to fail it"),
    ("variable", "requirement", "write `cover \"REQ-7\";`"),
    ("variable", "choice combination", "write `choose x: T where condition;`, or leave the action's parameter free"),
    ("variable", "math", "write `abs(x)`, `floor(x)`, `min(a, b)` or `max(a, b)`"),
    ("function", "len length size cardinality", "write `x.len()`"),
    ("function", "append", "write `xs + [x]`, or the statement `xs.push(x);`"),
    ("function", "head", "write `xs[0]`"),
    ("function", "tail subseq", "write a slice, as in `xs[1..]`; positions count from 0"),
    ("function", "forall", "write `all(p for x in c)`"),
    ("function", "exists", "write `any(p for x in c)`"),
    ("function", "assume requires", "write `require condition;`"),
    ("function", "print println printt", "a model prints nothing; `sennit simulate` shows its variables at each step"),
    ("method", "count length size", "write `.len()`"),
    ("method", "add append push_back enqueue", "write `xs.push(x);` for a sequence, `s.insert(x);` for a set and `m[key] = value;` for a map"),
    ("method", "containskey contains_key contains", "write `x in collection`"),
    ("method", "is_some is_none hasvalue", "compare it with `None`, or write `x is Some(value)`"),
    ("method", "pop pop_back pop_front dequeue", "read `xs.last()` or `xs[0]`, then write `xs.remove(position);`"),
    ("method", "first front head peek", "write `xs[0]`"),
    ("method", "iter map filter select all any sum", "write a comprehension, such as `all(x > 0 for x in xs)` or `[x + 1 for x in xs if x > 0]`"),
    ("method", "clone copy to_owned", "leave it out: values are always copied"),
    ("property", "always invariant", "write `invariant name: condition;` inside the machine, and check `safe(M)`"),
    ("property", "eventually liveness terminates", "`can_finish(M)` says that an accepting state always stays reachable, and `possible(M, P)` that `P` can happen"),
    ("property", "refines implements", "write `safe(Spec ~> Impl)` or `conforms(Impl, Spec)`"),
];

/// `what` is as in "there is no `what` named …".
pub fn advice(what: &str, name: &str) -> Option<&'static str> {
    let is_meant = |names: &str| names.split(' ').any(|known| known.eq_ignore_ascii_case(name));
    let habit = HABITS.iter().find(|(kind, names, _)| what.starts_with(kind) && is_meant(names));
    habit.map(|(.., advice)| *advice)
}
