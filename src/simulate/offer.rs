//! What the current state can do, and why it cannot do the rest.

use std::ops::ControlFlow;

use super::Simulator;
use crate::explore::successor::{judge, perform};
use crate::logic::{Atom, Value};
use crate::machine::{Cx, Flow, Label, Obstacle, Status, System, Want};
use crate::model::{ActionId, Type};
use crate::testing::Error;

/// How many paths of one action are followed.
const MOST_PATHS: usize = 1000;
/// A menu of all actions that would be longer gives each its share.
const MENU_LENGTH: usize = 30;

/// One path through a start or a step.
#[derive(Clone, Debug)]
pub struct Offer {
    /// A start has none.
    pub label: Option<Label>,
    /// The slots' values after it.
    pub target: Vec<Value>,
    /// The source's constraint, and after it what the path has added.
    pub atoms: Vec<Atom>,
    pub variables: u32,
    pub status: Status,
}

#[derive(Default)]
pub struct Menu {
    pub offers: Vec<Offer>,
    /// The actions, or the start, that have more offers than these.
    pub cut: Vec<Option<ActionId>>,
    /// Why some path could not be followed.
    pub trouble: Option<Error>,
}

/// The steps that fit a label, and what blocked the other paths.
pub struct Explanation {
    pub label: Label,
    pub menu: Menu,
    pub obstacles: Vec<Obstacle>,
    /// A shared variable on which the two sides of a step disagreed.
    pub clash: Option<usize>,
}

impl Simulator<'_> {
    /// What each action offers, or else the starts.
    pub fn menu(&mut self) -> Menu {
        let wishes = self.wishes();
        let menus: Vec<Menu> = wishes.iter().map(|wish| self.offers(wish.as_ref())).collect();
        let sizes = menus.iter().map(|menu| menu.offers.len()).filter(|&size| size > 0);
        let is_short = sizes.clone().sum::<usize>() <= MENU_LENGTH;
        let share = if is_short { MENU_LENGTH } else { (MENU_LENGTH / sizes.count()).max(2) };
        let mut all = Menu::default();
        for (wish, Menu { offers, cut, trouble }) in wishes.into_iter().zip(menus) {
            if offers.len() > share || !cut.is_empty() {
                all.cut.push(wish.map(|label| label.action));
            }
            all.offers.extend(offers.into_iter().take(share));
            all.trouble = all.trouble.or(trouble);
        }
        all
    }

    /// The steps that fit a label, in which `Nothing` is any value; or with none, the starts.
    pub fn offers(&mut self, wish: Option<&Label>) -> Menu {
        let (system, mut menu, mut paths) = (self.system, Menu::default(), 0);
        if !matches!((self.status(), wish), (None, None) | (Some(Status::Sound), Some(_))) {
            return menu;
        }
        self.state.load(&mut self.cx);
        self.cx.each_path(
            &[],
            |cx| follow(system, cx, wish),
            |_, end| {
                paths += 1;
                match end {
                    _ if paths > MOST_PATHS => menu.cut.push(wish.map(|label| label.action)),
                    Ok(offer) if menu.offers.iter().any(|known| known.is_like(&offer)) => {}
                    Ok(offer) => menu.offers.push(offer),
                    Err(stop) => {
                        let is_final = stop.is_final();
                        menu.trouble = Some(stop.into());
                        return if is_final {
                            ControlFlow::Break(())
                        } else {
                            ControlFlow::Continue(())
                        };
                    }
                }
                if paths > MOST_PATHS { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
            },
        );
        menu
    }

    pub fn explain(&mut self, label: Label) -> Explanation {
        (self.cx.obstacles, self.cx.seen.clash) = (Some(Vec::new()), None);
        // Noting obstacles splits paths, so the offers are found again without.
        self.offers(Some(&label));
        let obstacles = self.cx.obstacles.take().unwrap_or_default();
        Explanation { menu: self.offers(Some(&label)), label, obstacles, clash: self.cx.seen.clash }
    }

    /// Whether some valuation of the state accepts.
    pub fn accepts(&mut self) -> Result<bool, Error> {
        self.state.load(&mut self.cx);
        let (machine, is_sound) =
            (&self.system.machine, matches!(self.status(), Some(Status::Sound)));
        Ok(is_sound && self.cx.can(|cx| machine.accept(cx))?)
    }

    /// Any label of each action that the machine may take, or `None` for a start.
    pub(super) fn wishes(&self) -> Vec<Option<Label>> {
        let any = |action: ActionId| Some(Label::any(action, &self.system.actions));
        match self.status() {
            None => vec![None],
            Some(_) => self.system.machine.outline().actions.iter().map(any).collect(),
        }
    }
}

impl Offer {
    fn is_like(&self, other: &Offer) -> bool {
        self.label == other.label
            && self.target == other.target
            && self.atoms == other.atoms
            && std::mem::discriminant(&self.status) == std::mem::discriminant(&other.status)
    }
}

fn follow(system: &System, cx: &mut Cx, wish: Option<&Label>) -> Flow<Offer> {
    let want = wish.map(|label| want(system, cx, label)).transpose()?;
    let label = perform(system, cx, want.as_ref())?;
    // A step that broke off has left the slots half written.
    let is_whole = !cx.is_troubled();
    let status = judge(system, cx)?;
    let slots = 0..system.layout.end();
    let target =
        if is_whole { slots.map(|slot| cx.get(slot)).collect() } else { cx.source().to_vec() };
    Ok(Offer { label, target, atoms: cx.atoms().to_vec(), variables: cx.variables(), status })
}

fn want(system: &System, cx: &mut Cx, label: &Label) -> Flow<Want> {
    if label.values.iter().all(|value| *value == Value::Nothing) {
        return Ok(Want::Any([label.action].into_iter().collect()));
    }
    let values = label.values.iter().zip(&system.actions[label.action.0].types);
    let values = values.map(|(value, ty)| freed(cx, value, ty)).collect::<Flow<_>>()?;
    Ok(Want::This(Label { action: label.action, values }))
}

/// The value with a free one for each `Nothing`.
fn freed(cx: &mut Cx, value: &Value, ty: &Type) -> Flow<Value> {
    match value {
        Value::Nothing => cx.free(ty),
        Value::Node(kind, _) if value.has_nothing() => {
            let children = value.typed_children(ty).map(|(child, ty)| freed(cx, child, &ty));
            Ok(Value::Node(*kind, children.collect::<Flow<_>>()?))
        }
        _ => Ok(value.clone()),
    }
}
