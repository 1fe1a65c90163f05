//! The adapter protocol, with a child process or over TCP.

use std::fs::File;
use std::io::{self, ErrorKind, Write};
use std::net::{TcpStream, ToSocketAddrs};
use std::os::fd::OwnedFd;
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use serde_json::Value as Json;

use super::adapter::{AdapterError, Link, Linked, Reply, quote, read_label, with_result};
use super::lines::{self, Lines, MOST_LINE_MIB, Patience, push_message};
use super::process::Process;
use crate::logic::Names;
use crate::machine::Label;
use crate::model::{Action, Direction};

/// How many lines an adapter may write while one answer is awaited.
const MOST_LINES: usize = 100_000;
const LAST_WORD: Duration = Duration::from_millis(20);
const UNASKED: &str = "nothing asked for this answer";

/// How to talk to an adapter.
#[derive(Clone)]
pub struct Manners {
    pub reply_timeout: Duration,
    /// How long a system must have no output to count as quiet.
    pub quiescence: Duration,
    /// Gets every line, and a child's standard error. Without it that goes to our own.
    pub log: Option<Arc<File>>,
    pub interrupt: Arc<AtomicBool>,
}

impl Default for Manners {
    fn default() -> Manners {
        let (reply_timeout, quiescence) = (Duration::from_secs(10), Duration::from_millis(500));
        Manners { reply_timeout, quiescence, log: None, interrupt: Arc::default() }
    }
}

impl Manners {
    fn note(&self, direction: &[u8], line: &[u8]) {
        if let Some(log) = &self.log {
            // A full disk must not change a verdict.
            let _ = (&**log).write_all(&[direction, line.trim_ascii(), b"\n"].concat());
        }
    }
}

/// An adapter at the other end of two pipes or a socket.
pub struct Connection {
    // The pipes close before the process is waited for.
    writer: OwnedFd,
    lines: Lines,
    process: Option<Process>,
    manners: Manners,
    /// The latest line written.
    request: Vec<u8>,
    /// How many lines have come since then without being awaited, and the last of them.
    chatter: (usize, Vec<u8>),
    says_quiet: bool,
}

/// A line from the adapter.
enum Message {
    Ready,
    Done(Json),
    Refused,
    Output(Json),
    Quiet,
}

impl Connection {
    /// Starts a command in a process group of its own, which ends when the connection is dropped.
    pub fn spawn(command: &mut Command, manners: Manners) -> Linked<Connection> {
        let name = command.get_program().to_string_lossy().into_owned();
        let mut start = || {
            if let Some(log) = &manners.log {
                command.stderr(log.try_clone()?);
            }
            let (reader, their_output) = io::pipe()?;
            let (their_input, writer) = io::pipe()?;
            let process = Process::spawn(command.stdin(their_input).stdout(their_output));
            // The command holds the child's ends, which must close with the child.
            command.stdin(Stdio::null()).stdout(Stdio::null());
            Connection::new(reader.into(), writer.into(), Some(process?), manners.clone())
        };
        start().map_err(|error| AdapterError::Unreachable(name, error.to_string()))
    }

    /// Connects to `HOST:PORT`.
    pub fn connect(address: &str, manners: Manners) -> Linked<Connection> {
        let open = || {
            let mut stream = Err(io::Error::other("the name has no address"));
            for address in address.to_socket_addrs()? {
                stream =
                    stream.or_else(|_| TcpStream::connect_timeout(&address, manners.reply_timeout));
            }
            let stream = stream?;
            stream.set_nodelay(true)?;
            Connection::new(stream.try_clone()?.into(), stream.into(), None, manners.clone())
        };
        open().map_err(|error| AdapterError::Unreachable(address.to_owned(), error.to_string()))
    }

    fn new(
        reader: OwnedFd,
        writer: OwnedFd,
        process: Option<Process>,
        manners: Manners,
    ) -> io::Result<Connection> {
        rustix::io::ioctl_fionbio(&writer, true)?;
        let lines = Lines::new(reader);
        Ok(Connection {
            writer,
            lines,
            process,
            manners,
            request: Vec::new(),
            chatter: (0, Vec::new()),
            says_quiet: false,
        })
    }

    /// Listens a moment longer, so that no pass rests on an adapter that broke at the last step.
    pub fn confirm(&mut self) -> Linked {
        let heard = self.listen(LAST_WORD, |message| match message {
            Message::Output(_) | Message::Quiet => Ok(None::<()>),
            _ => Err(UNASKED.into()),
        });
        match heard {
            Ok(_) | Err(AdapterError::Interrupted) => Ok(()),
            Err(AdapterError::Ended(how, _)) => {
                Err(AdapterError::Failed(format!("it {how} after its last answer")))
            }
            Err(error) => Err(error),
        }
    }

    /// Sends a request, and shows `visit` each message until that has an answer.
    fn ask<T>(
        &mut self,
        op: &str,
        fields: &Json,
        visit: impl FnMut(Message) -> Result<Option<T>, String>,
    ) -> Linked<T> {
        self.request.clear();
        self.chatter.0 = 0;
        push_message(&mut self.request, op, fields);
        self.manners.note(b"> ", &self.request);
        let time = self.manners.reply_timeout;
        // If the adapter has gone, what it wrote last says more than a failed write does.
        let _ =
            lines::write(&self.writer, &self.request, Patience::of(time, &self.manners.interrupt));
        self.listen(time, visit)?.ok_or_else(|| {
            let mut request = quote(&self.request);
            if let (count @ 1.., last) = &self.chatter {
                request += &format!(" (other lines: {count}, the last `{}`)", quote(last));
            }
            if let unfinished @ [_, ..] = self.lines.pending() {
                request += &format!(" (its line `{}` has no end)", quote(unfinished));
            }
            AdapterError::Late { time, request }
        })
    }

    fn listen<T>(
        &mut self,
        time: Duration,
        mut visit: impl FnMut(Message) -> Result<Option<T>, String>,
    ) -> Linked<Option<T>> {
        let patience = Patience::of(time, &self.manners.interrupt);
        for count in 0.. {
            let line = match self.lines.next(patience) {
                Ok(Some(line)) => line,
                Ok(None) => break,
                Err(error) if error.kind() == ErrorKind::TimedOut => return Ok(None),
                Err(error) if error.kind() == ErrorKind::Interrupted => {
                    return Err(AdapterError::Interrupted);
                }
                Err(error) if error.kind() == ErrorKind::FileTooLarge => {
                    let what = format!("a line of more than {MOST_LINE_MIB} MiB");
                    return Err(AdapterError::Flood { what, line: quote(self.lines.pending()) });
                }
                Err(error) => return Err(AdapterError::Failed(error.to_string())),
            };
            self.manners.note(b"< ", line);
            if count == MOST_LINES {
                let what = format!("{MOST_LINES} lines without an answer");
                return Err(AdapterError::Flood { what, line: quote(line) });
            }
            let Some(message) = parse(line)? else { continue };
            self.says_quiet |= matches!(message, Message::Quiet);
            if let Some(found) =
                visit(message).map_err(|problem| AdapterError::garbage(problem, line))?
            {
                return Ok(Some(found));
            }
            self.chatter.0 += 1;
            line.clone_into(&mut self.chatter.1);
        }
        // The signal that interrupts us may have reached the adapter first.
        std::thread::sleep(LAST_WORD);
        let status = self.process.as_mut().and_then(Process::status);
        if self.manners.interrupt.load(Ordering::Relaxed) {
            return Err(AdapterError::Interrupted);
        }
        let how =
            status.map_or("closed the connection".to_owned(), |status| format!("ended ({status})"));
        Err(AdapterError::Ended(how, quote(&self.request)))
    }
}

/// `None` for a blank line.
fn parse(line: &[u8]) -> Linked<Option<Message>> {
    // The commonest lines need no parser.
    match line {
        b"" => return Ok(None),
        br#"{"op":"done"}"# => return Ok(Some(Message::Done(Json::Null))),
        br#"{"op":"quiet"}"# => return Ok(Some(Message::Quiet)),
        _ => {}
    }
    let json: Json = serde_json::from_slice(line).map_err(|_| {
        AdapterError::garbage("this line is not JSON; logs go to standard error", line)
    })?;
    Ok(Some(match json["op"].as_str() {
        Some("ready") => Message::Ready,
        Some("done") => Message::Done(json),
        Some("refused") => Message::Refused,
        Some("output") => Message::Output(json),
        Some("quiet") => Message::Quiet,
        Some("error") => {
            let message = json["message"].as_str().map_or_else(|| quote(line), str::to_owned);
            return Err(AdapterError::Failed(message));
        }
        _ => {
            let problem =
                r#""op" must be "ready", "done", "refused", "output", "quiet" or "error""#;
            return Err(AdapterError::garbage(problem, line));
        }
    }))
}

fn read_output(json: &Json, actions: &[Action]) -> Result<Label, String> {
    read_label(json, Direction::Output, actions).map_err(|problem| problem.to_string())
}

impl Link for Connection {
    fn restart(&mut self) -> Linked {
        self.ask("reset", &Json::Null, |message| match message {
            Message::Ready => Ok(Some(())),
            Message::Output(_) | Message::Quiet => Ok(None),
            Message::Done(_) | Message::Refused => Err(r#"a reset is answered by "ready""#.into()),
        })
    }

    fn give(&mut self, input: &Label, actions: &[Action]) -> Linked<Reply> {
        let (action, mut before) = (&actions[input.action.0], Vec::new());
        let taken =
            self.ask(
                "input",
                &input.to_json(action, &Names::default()),
                |message| match message {
                    Message::Done(answer) => match with_result(input, action, &answer) {
                        Ok(taken) => Ok(Some(Some(taken))),
                        Err(problem) => Err(problem.to_string()),
                    },
                    Message::Refused => Ok(Some(None)),
                    Message::Output(output) => {
                        read_output(&output, actions).map(|label| before.push(label)).and(Ok(None))
                    }
                    Message::Quiet => Ok(None),
                    Message::Ready => Err(r#"an input is answered by "done" or "refused""#.into()),
                },
            )?;
        Ok(Reply { before, taken })
    }

    fn observe(&mut self, waits: bool, actions: &[Action]) -> Linked<Option<Label>> {
        let time = if waits { self.manners.quiescence } else { Duration::ZERO };
        let hear = |message| match message {
            Message::Output(output) => read_output(&output, actions).map(|label| Some(Some(label))),
            Message::Quiet => Ok(Some(None)),
            _ => Err(UNASKED.into()),
        };
        let mut seen = self.listen(time, hear)?;
        // A line that has begun is no silence, and gets the time of an answer to end.
        if seen.is_none() && waits && !self.lines.pending().is_empty() {
            seen = self.listen(self.manners.reply_timeout, hear)?;
        }
        if seen.is_none() && waits {
            self.says_quiet = false;
            if let unfinished @ [_, ..] = self.lines.pending() {
                return Err(AdapterError::garbage("this line has no end", unfinished));
            }
        }
        Ok(seen.flatten())
    }

    fn says_quiet(&self) -> bool {
        self.says_quiet
    }
}
