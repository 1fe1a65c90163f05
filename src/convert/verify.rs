//! Reading back a model or tables, and comparing them with their source.

use super::draft::Draft;
use super::{Conversion, Converted, Error, Format, Proof, Verdict, named, stepwise};
use crate::check::{self, Report};
use crate::explore::Ending;
use crate::load;
use crate::logic::Names;
use crate::model::{Check, MachineBody, MachineId, Model, Property};
use crate::tables::code;

impl Conversion<'_> {
    /// Tries the cheapest proof first: the same text, then the same steps, then bisimilarity.
    pub(super) fn checked(
        &self,
        bytes: Vec<u8>,
        draft: Option<&Draft>,
    ) -> Result<Converted, Error> {
        let format = if let Format::Tables(format) = self.format { Some(format) } else { None };
        let (loaded, result) = load::beside(self.input, self.request, self.output, format, &bytes)?;
        let (model, Some((source, result))) = (&loaded.model, loaded.machine.zip(result)) else {
            return Err(self.refusal("the file has changed while it was converted", "try again"));
        };
        let proof = match draft {
            None => have_same_text(model, [named(model, source).0, result]).then_some(Proof::Text),
            Some(draft) => stepwise::agree(model, [source, result], draft, self.options)
                .then_some(Proof::Steps),
        };
        let verdict = match proof {
            Some(proof) => Verdict::Same(proof),
            None => self.bisimilar(model, [source, result]),
        };
        let definition = &model.machines[result.0];
        let (states, steps) = match &definition.body {
            MachineBody::Rules(rules) => (
                rules.location.map_or(1, |at| definition.variables[at].ty.variants()),
                rules.rules.len(),
            ),
            _ => (0, 0),
        };
        Ok(Converted { bytes, states: states as usize, steps, lost: Vec::new(), verdict })
    }

    fn bisimilar(&self, model: &Model, sides: [MachineId; 2]) -> Verdict {
        let (name, span) = ("same".to_owned(), model.machines[sides[0].0].span);
        let check = Check {
            name,
            negated: false,
            property: Property::Bisimilar,
            operands: sides.into(),
            span,
        };
        let report = match check::check(model, &check, self.options) {
            Ok(report) => report,
            Err(mistake) => return Verdict::Inconclusive(mistake.message),
        };
        match report.verdict {
            check::Verdict::Holds if report.is_bounded => Verdict::Same(Proof::BoundedSearch),
            check::Verdict::Holds => Verdict::Same(Proof::Search),
            check::Verdict::Fails => Verdict::Differs(difference(model, report)),
            check::Verdict::Inconclusive => {
                Verdict::Inconclusive(report.gap.map(|gap| gap.reason).unwrap_or_default())
            }
        }
    }
}

/// But for comments, layout and the machines' names.
fn have_same_text(model: &Model, machines: [MachineId; 2]) -> bool {
    let [ours, theirs] = machines.map(|id| {
        let span = model.machines[id.0].span;
        let text = model.sources.text(span.file);
        [&text[..span.start as usize], &text[span.end as usize..]].map(code::tidy)
    });
    ours == theirs
}

fn difference(model: &Model, Report { trace, reason, .. }: Report) -> String {
    let Some(trace) = trace else { return reason.unwrap_or_default() };
    let labels = trace
        .steps
        .iter()
        .map(|step| step.label.text(&model.actions[step.label.action.0], &Names::default()) + "; ");
    let ending = if let Ending::Other(text) = &trace.ending { &**text } else { "" };
    format!("{}{ending}", labels.collect::<String>())
}
