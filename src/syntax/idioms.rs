//! What people write out of habit from Cord, C#, TLA+ and Rust, and how Sennit says it.

use std::sync::LazyLock;

use regex::bytes::{Regex, RegexBuilder};

use super::token::{Located, Token};

/// How many tokens are looked at after a statement's start, and on each side of the mistake.
const REACH: usize = 12;

pub const NO_PROPERTY: &str = "write a property, such as `safe(M)` or `never(M, ...; a)`; \
    a condition on states goes in the machine, as `invariant name: c;`";

/// The first pattern that matches gives the hint, in which `$1` is its first group.
///
/// A pattern sees a statement's tokens with a space between them, and `@` before the one that the
/// parser refused. `FILE`, `MACHINE` or `AT` comes first where a declaration, a machine's member or
/// a location's rule should begin. `ID` stands for any name.
#[rustfmt::skip]
const IDIOMS: &[(&str, &str)] = &[
    // Comments and characters.
    (r"@\\ \*|^(\w+ )?@\( \*|^\w+ @(#|%|- -) ID", "comments are `// …` and `/* … */`"),
    (r"@# !? ?\[", "there are no attributes; every value can be compared, copied and printed"),
    (r"(ID) @' [=\\]", "there are no primes: assign in a rule's body, as in `$1 = $1 + 1;`"),
    (r"@('|“|”|‘)", "strings stand in straight double quotes, as in `\"text\"`"),
    (r"/ @\\|@and\b", "write `&&` for \"and\""),
    (r"@\\ /|(where|if|while|require|assert|accept|invariant) .*@or\b", "write `||` for \"or\""),
    (r"@~ |\bnot @|@\\ (lnot|neg)\b", "write `!` for \"not\", as in `!(a && b)`"),
    (r"@\\ in\b", "write `x in c`"),
    (r"@\\ notin\b|@not in\b|@! in\b", "write `!(x in c)`"),
    (r"@\\ A\b|\bforall @", "write `all(p for x in c)`"),
    (r"@\\ E\b|\bexists @", "write `any(p for x in c)`"),
    (r"@\\ (union|cup|intersect|cap|subseteq)\b", "on sets, `+` is union, `*` intersection, `-` difference and `<=` subset"),
    (r"^(ID) (. ID )?@([*/%]) =", "only `+=` and `-=` are short forms: write `x = x $3 value;`"),
    (r"[\w)\]] @#|/ @=|< @>|!= @=", "write `!=` for \"differs from\""),
    (r"\* @\*|@\^", "there are no powers or bit operators; multiply, or write a recursive `fn`"),
    (r"@< <|< @<", "a sequence is `[a, b]` and a tuple `(a, b)`; there are no shifts"),
    // Whole declarations.
    (r"^(FILE|MACHINE)? ?@?(pub|public|private|static) ", "leave out `$2`: everything in a file is visible"),
    (r"^(FILE @)?(using|use|include|mod|EXTENDS|INSTANCE) ", "take in another file with `import \"other.snt\";`; the built-in types need no import"),
    (r"MODULE|^FILE @(namespace|module) ", "a file needs no header: begin with its declarations, such as `input a;`"),
    (r"^(FILE @)?(action|event) ", "declare a call as `input coin(value: int) -> Result;` and an event as `output served(drink: Drink);`"),
    (r"^(FILE @)?config ", "there are no configs: declare actions at the top of the file, and limit their values with range types or `bind`"),
    (r"^machine .*@: ID|\bconstruct\b", "there are no configs or constructs: write `machine M { rules }` or `machine M = behaviour;`"),
    (r"^(FILE @)?VARIABLES? ", "declare each variable with its type and first value, as in `var x: int = 0;`"),
    (r"^(FILE @)?CONSTANTS? ", "write `const N = 3;`, and change it for one run with `-D N=5`"),
    (r"^(\w+ @Init|Init @)", "give each `var` its first value, or constrain them in a machine's `init { require …; }`"),
    (r"^(FILE|MACHINE) @ID (\( .* \) )?== ", "define a formula as `fn name(x: int) -> bool = …;` and an action as a rule, `on a where … { … }`"),
    (r"^(FILE @)?(impl|trait) ", "write a method as a plain `fn` whose first parameter is the receiver"),
    (r"^(FILE @)?class ", "state with rules is a `machine`, and plain data a `struct`"),
    (r"^check ID @\(|^check @!", "a check has a name, as in `check sound: safe(M);`"),
    (r"^check ID : (! )?(ID @[^(]|@[\[(<])", NO_PROPERTY),
    (r"^invariant (ID @[^:]|@[^a-z])", "an invariant has a name, as in `invariant solvent: balance >= 0;`"),
    (r"^fn .*\) @[:=]", "give the result's type after an arrow, as in `fn f(x: int) -> int = x;`"),
    (r"[:(,=] @& ", "there are no references: values are always copied"),
    (r"(where|if|while|require|assert|accept|invariant) .*[\w)] @([&|]) ", "write `$2$2`"),
    (r"^(var|input|output|fn) .*: (ID) @\?", "write `Option<$2>`"),
    (r"^(ID : ID )@; ID :", "separate fields with `,`"),
    (r"^(FILE |MACHINE |AT )@;", "remove this `;`"),
    // Inside a machine.
    (r"^MACHINE @(\[ Rule|void|rule|action) ", "write a rule as `on action(x) where condition { statements }`"),
    (r"^MACHINE @(state|location) (ID)", "write `at $2 { rules }`"),
    (r"^(FILE|MACHINE) @let ", "state is declared with its type, as in `var n: int = 0;`, and a constant with `const`"),
    (r"^MACHINE @(const|type|enum|struct|input|output|internal) ", "move this `$1` to the top level of the file, or close the machine with `}` before it"),
    (r"^AT @(var|fn|init|accept|invariant|bound|at) ", "an `at` block holds only `on` rules; move this `$1` out of it"),
    (r"^(FILE|MACHINE) @(int|bool|real|string|long|double|[A-Z]\w*(?: < .* >)?) (ID) [=;]", "the name comes first: `var $3: $2 = …;`"),
    (r"^MACHINE @(ID [;(|*]|\.\.\.|_|\()", "braces hold rules, each starting with `on`; a behaviour follows `=`, as in `machine M = a; b;`"),
    (r"^on .*[(,] (ID) @:", "a rule only names its values, as in `on put($1)`; the types are in the action's declaration"),
    (r"^on .*@(when|if|requires|\[) ", "a rule's guard follows `where`, as in `on put(x) where x > 0 { … }`"),
    (r"^on .*@(->|goto) (ID)", "change the location in the body: `{ goto $2; }`"),
    // Statements.
    (r"(ID) @([-+]) [-+]", "write `$1 $2= 1;`"),
    (r"(ID) @: =", "assign with `=`"),
    (r"^let mut @(ID)", "write `var $1 = …;`"),
    (r"^(if|while) @let ", "write `$1 value is Some(x) { … }`"),
    (r"^(for \(|foreach\b)", "write `for i in 0..n { … }` or `for x in xs { … }`"),
    (r"^loop @\{", "write `while true { … }`"),
    (r"^switch\b", "write `match x { 0 => { … } _ => { … } }`"),
    (r"^UNCHANGED @", "leave this out: what a rule does not assign keeps its value"),
    (r"^(await|when|assume) @", "write `require condition;`, or put it after the rule's `where`"),
    (r"^@with |^CHOOSE |= CHOOSE ", "write `choose x in c where p;`"),
    (r"\bIF @|^if .*@then\b|@\? .* :", "write `if c { a } else { b }`"),
    (r"^if \( .* \) @ID", "the body of an `if` stands in braces: `if c { … }`"),
    (r"^(call|event) @(ID)|= (call|event) @", "a call and its return are one step: write `put(1)`, or `get(1)/result`"),
    (r"\bnew @|\bvec @!", "write a collection as `[a, b]`, `{a, b}` or `{key: value}`, and a struct as `Point(1, 2)`"),
    (r"(ID) @! \(", "there are no macros; a step fails with `assert condition, \"message\";`"),
    (r"[=(,] ([A-Z]\w*) @\{ (ID) :", "build a struct with parentheses, as in `$1($2: …)`"),
    (r"[(,] @\|+ |\. ID \( ID @=>", "there are no closures: write `all(x > 0 for x in xs)` or `[x + 1 for x in xs if x > 0]`"),
    (r"@as ID", "there are no casts: an `int` is taken for a `real`, and `floor(x)` goes back"),
    (r"^(where|require|assert|accept|invariant|bound|on) .*@=>", "write `==>` for \"implies\""),
    (r"^\S+ @\| .* =>", "a pattern has no `|`: give each case its own arm"),
    (r"^\S+ (\( .* \) )?@if .* =>", "an arm has no guard: put an `if` inside it"),
    (r"^(input|output|internal|fn|machine|scenario) .*(?:[(,]|let) (ID) @(ID)", "the name comes first: `$3: $2`"),
    (r"^(int|bool|real|string|long|double) @(ID) =", "write `let $2 = …;`, or `var $2 = …;` if it changes"),
    (r"^(int|bool|real|string|long|double) @(ID)", "the name comes first: `$2: $1`"),
];

/// The hint for the token at `refused`, if it is part of a known habit. `place` is the first word
/// that the patterns see.
pub fn hint(tokens: &[Located], refused: usize, place: Option<&str>, text: &str) -> Option<String> {
    static PATTERNS: LazyLock<Vec<Regex>> = LazyLock::new(|| {
        let compile = |pattern: &str| {
            RegexBuilder::new(&pattern.replace("ID", r"[A-Za-z_]\w*")).unicode(false).build()
        };
        IDIOMS.iter().map(|(pattern, _)| compile(pattern).expect("a valid pattern")).collect()
    });
    let statement = statement(tokens, refused, place, text);
    PATTERNS.iter().zip(IDIOMS).find_map(|(pattern, (_, template))| {
        let mut hint = Vec::new();
        pattern.captures(statement.as_bytes())?.expand(template.as_bytes(), &mut hint);
        String::from_utf8(hint).ok()
    })
}

fn statement(tokens: &[Located], refused: usize, place: Option<&str>, text: &str) -> String {
    let word = |&(start, token, end): &Located| match token {
        Token::Text(_) => "\"\"",
        _ => &text[start as usize..text.floor_char_boundary(end.min(start + 80) as usize)],
    };
    let is_inside = |token: &&Located| !matches!(token.1, Token::Fixed(";" | "{" | "}"));
    let mut before: Vec<&str> = match place {
        Some(place) => vec![place],
        None => tokens[..refused].iter().rev().take_while(is_inside).map(word).collect(),
    };
    before.reverse();
    if before.len() > 2 * REACH {
        before.drain(REACH..before.len() - REACH);
    }
    let after: Vec<&str> = tokens[refused..].iter().take(REACH).map(word).collect();
    format!("{} @{} ", before.join(" "), after.join(" ")).trim_start().to_owned()
}
