//! What a typed line asks for.

use sennit::model::Action;

pub const HELP: &str = "\
Commands:
  3               take the step with that number; values that it leaves open are drawn
  put(1, _)/true  take a step with that label; `_` and what is left out are drawn
  steps [LABEL]   list the enabled steps, or those that fit the label
  why [LABEL]     say what blocks the label, or each action
  random [N]      take one random step, or N
  undo [N]        take back one step, or N
  reset           go back to the start
  state           show all of the state
  trace           show the run so far
  save FILE.snt   save the run as a scenario
  help, quit
If an action has a command's name, write the command with a colon, as in `:reset`.";

pub const COMMANDS: [&str; 10] =
    ["steps", "why", "random", "undo", "reset", "state", "trace", "save", "help", "quit"];

#[derive(Debug, PartialEq)]
pub enum Order<'l> {
    Number(usize),
    Label(&'l str),
    Steps(Option<&'l str>),
    Why(Option<&'l str>),
    Random(usize),
    Undo(usize),
    Reset,
    State,
    Trace,
    Save(&'l str),
    Help,
    Quit,
}

impl<'l> Order<'l> {
    pub fn parse(line: &'l str, actions: &[Action]) -> Result<Order<'l>, String> {
        let is_action = |name: &str| actions.iter().any(|action| action.name == name);
        if let Ok(number) = line.trim_matches(['[', ']']).parse() {
            return Ok(Order::Number(number));
        }
        let (word, rest) = line.split_once(char::is_whitespace).unwrap_or((line, ""));
        let rest = rest.trim();
        if is_action(line) || is_action(word) && rest.starts_with(['(', '/']) {
            return Ok(Order::Label(line));
        }
        let command = word.trim_start_matches(':').to_lowercase();
        let argument = Some(rest).filter(|rest| !rest.is_empty());
        let count = || {
            let count = argument.map_or(Ok(1), str::parse);
            count.map_err(|_| format!("`{command}` takes a number of steps, as in `{command} 5`"))
        };
        Ok(match (&*command, argument) {
            ("steps", label) => Order::Steps(label),
            ("why", label) => Order::Why(label),
            ("random", _) => Order::Random(count()?),
            ("undo", _) => Order::Undo(count()?),
            ("reset", None) => Order::Reset,
            ("state", None) => Order::State,
            ("trace", None) => Order::Trace,
            ("save", Some(path)) => Order::Save(path.trim_matches(['"', '\''])),
            ("save", None) => return Err("`save` takes a file's name, as in `save run.snt`".into()),
            ("help" | "?", _) => Order::Help,
            ("quit" | "exit" | "q", None) => Order::Quit,
            (known, _) if COMMANDS.contains(&known) => {
                return Err(format!("`{known}` stands alone"));
            }
            _ if word.starts_with(':') => return Err(format!("there is no command `{command}`")),
            _ => Order::Label(line),
        })
    }
}
