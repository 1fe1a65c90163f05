//! `sennit convert`.

use std::path::PathBuf;
use std::sync::atomic::Ordering;

use clap::Args;
use sennit::convert::{Conversion, Error, Format, Outcome, Verdict};
use sennit::formats::write_whole;
use sennit::load::Request;
use sennit::syntax::code;

use super::console::Console;
use super::exit::{Exit, Failure};
use super::input::{Input, check_output, check_output_beside};
use super::limits::Limits;
use super::progress;

#[derive(Args)]
pub struct Convert {
    #[command(flatten)]
    input: Input,
    /// The .snt, .csv, .xlsx, .md, .dot or .aut file to write
    #[arg(value_name = "OUT")]
    output: PathBuf,
    #[command(flatten)]
    limits: Limits,
}

impl Convert {
    pub fn run(self, console: Console) -> Result<Exit, Failure> {
        let (input, output) = (&*self.input.file, &*self.output);
        let format = Format::of(output).ok_or_else(|| {
            let message = format!("cannot tell the format of {}", output.display());
            Failure::new(
                code::UNWRITABLE,
                message,
                "end its name in .snt, .csv, .xlsx, .md, .dot or .aut",
            )
        })?;
        check_output_beside(output, [input].into_iter())?;
        let read = |request: &Request| self.input.read(request).map(|own| (own, request.clone()));
        let (loaded, request) = &self.limits.load(self.input.request(), read)?;
        check_output(output, &loaded.model)?;
        let (machine, options) =
            (loaded.machine.ok_or_else(|| self.input.no_machine())?, self.limits.options());
        let converted = progress::watch("converting", &options, |options| {
            Conversion { input, request, loaded, machine, output, format, options }.run()
        });
        if options.interrupt.load(Ordering::Relaxed) {
            return Err(Failure::Inconclusive("interrupted; nothing was written".to_owned()));
        }
        let converted = converted.map_err(|error| match error {
            Error::Refused(mistake) => Failure::in_model(&loaded.model, *mistake),
            Error::Limit(reason) => Failure::Inconclusive(format!("{reason}; nothing was written")),
            Error::Unreadable(error) => {
                console.aside(|_| {
                    "Nothing was written, as the result would not read back:".to_owned()
                });
                error.into()
            }
        })?;
        if !matches!(converted.verdict, Verdict::Differs(_)) {
            write_whole(output, |out| out.write_all(&converted.bytes))?;
        }
        let report = Outcome { converted: &converted, format, path: output };
        console.text(|_| report.text());
        console.json(|| report.json());
        Ok(match converted.verdict {
            Verdict::Same(_) => Exit::Success,
            Verdict::Differs(_) => Exit::Failed,
            Verdict::Inconclusive(_) => Exit::Inconclusive,
        })
    }
}
