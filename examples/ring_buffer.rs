//! A machine in Rust, composed with a model: does a ring buffer refine a queue?

use sennit::{Label, Machine, Model, Verdict};

const QUEUE: &str = "
    input put(x: 0..2);
    input get -> int;

    machine Queue {
      var items: Seq<int> = [];
      on put(x) where items.len() < 3 { items.push(x); }
      on get where !items.is_empty() { let first = items[0]; items.remove(0); return first; }
    }

    check refines: safe(Queue ~> Ring);
    check keeps_order: never(Ring, put(0); put(1); get/1);";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct Ring<const N: usize> {
    cells: [u8; N],
    head: usize,
    tail: usize,
}

impl<const N: usize> Ring<N> {
    const EMPTY: Self = Ring { cells: [0; N], head: 0, tail: 0 };

    fn put(mut self, x: u8) -> Self {
        self.cells[self.tail] = x;
        Ring { tail: (self.tail + 1) % N, ..self }
    }
}

impl<const N: usize> Machine for Ring<N> {
    const ACTIONS: &[&str] = &["put", "get"];

    fn steps(&self) -> Vec<(Label, Self)> {
        let mut steps = Vec::from([0, 1].map(|x| (Label::new("put").arg("x", x), self.put(x))));
        if self.head != self.tail {
            let rest = Ring { head: (self.head + 1) % N, ..*self };
            steps.push((Label::new("get").result(self.cells[self.head]), rest));
        }
        steps
    }
}

fn main() -> Result<(), sennit::Error> {
    // Three cells cannot hold three items, as a full ring looks empty.
    let tight = Model::text(QUEUE).machine("Ring", Ring::<3>::EMPTY);
    let report = tight.check("safe(Queue ~> Ring)")?;
    println!("{report}");
    assert_eq!((report.verdict(), report.trace().len()), (Verdict::Fails, 4));

    let roomy = Model::text(QUEUE).machine("Ring", Ring::<4>::EMPTY);
    for report in roomy.check_all()? {
        println!("{report}");
        report.assert();
    }
    println!("{}", roomy.explore("Queue || Ring")?);
    Ok(())
}
