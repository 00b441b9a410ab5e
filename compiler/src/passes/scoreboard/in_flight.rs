//! What a thread may have started and not finished.

use gen_isa::{Completion, InOrderPipe, Token, TokenUse};

use crate::bugs::plant;
use crate::placed::{Footprint, Registers};

const PIPES: usize = InOrderPipe::ALL.len();
/// The most instructions that any pipe holds: that of `math`, by the more careful of two compilers.
const DEEPEST: usize = 18;
/// The furthest that a distance can count. One that is further is waited for along with this.
const MAX_DISTANCE: usize = 7;
/// Those of a thread with the usual number of registers.
const TOKENS: usize = 16;

const fn depth(pipe: InOrderPipe) -> usize {
    match pipe {
        InOrderPipe::Float | InOrderPipe::Integer => 10,
        InOrderPipe::Long => 14,
        InOrderPipe::Math => DEEPEST,
    }
}

/// An instruction, as far as waiting goes.
#[derive(Clone, Copy)]
pub(super) struct Step {
    pub footprint: Footprint,
    pub completion: Completion,
    /// The one that it sets.
    pub token: Option<u8>,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Waits {
    pub distances: [Option<u8>; PIPES],
    /// A bit for each token whose holder must have read its sources, or written its result.
    pub sources: u32,
    pub results: u32,
}

impl Waits {
    pub fn tokens(&self) -> impl Iterator<Item = Token> + use<> {
        let each = |tokens: u32, usage| {
            (0..TOKENS as u8)
                .filter(move |number| tokens >> number & 1 != 0)
                .map(move |number| Token { number, usage })
        };
        each(self.results, TokenUse::AwaitDestination)
            .chain(each(self.sources, TokenUse::AwaitSources))
    }

    /// Takes off the wait that a use of a token does.
    pub fn settle(&mut self, token: Token) {
        self.sources &= !(1 << token.number);
        self.results &= !(1 << token.number);
    }
}

#[derive(Clone, Default, PartialEq)]
pub(super) struct InFlight {
    /// The latest first.
    pipes: [[Footprint; DEEPEST]; PIPES],
    tokens: [Footprint; TOKENS],
}

impl InFlight {
    pub fn waits(&self, step: &Step) -> Waits {
        let (Footprint { reads, writes }, mut waits) = (step.footprint, Waits::default());
        for pipe in InOrderPipe::ALL {
            // A pipe reads and writes in its own order.
            let overwritten = if step.completion == Completion::InOrder(pipe) {
                Registers::default()
            } else {
                writes
            };
            let conflicts = |earlier: &Footprint| {
                let needs_result =
                    earlier.writes.meets(reads.without(Registers::INTERLOCKED) | overwritten);
                plant!(CrossPipeWarMissed if step.token.is_none() => return needs_result);
                needs_result || earlier.reads.meets(overwritten)
            };
            let nearest = self.pipes[pipe as usize][..depth(pipe)].iter().position(conflicts);
            waits.distances[pipe as usize] =
                nearest.map(|position| MAX_DISTANCE.min(position + 1) as u8);
        }
        for (number, holder) in self.tokens.iter().enumerate() {
            if holder.writes.meets(reads | writes) {
                waits.results |= 1 << number;
            } else if holder.reads.meets(writes) {
                waits.sources |= 1 << number;
            }
        }
        waits
    }

    /// Waits for what an instruction must, starts it, and says what it waited for.
    pub fn issue(&mut self, step: &Step) -> Waits {
        let waits = self.waits(step);
        for (held, distance) in self.pipes.iter_mut().zip(waits.distances) {
            distance.inspect(|&count| held[usize::from(count) - 1..].fill(Footprint::default()));
        }
        for Token { number, usage } in waits.tokens() {
            let holder = &mut self.tokens[usize::from(number)];
            let writes =
                if usage == TokenUse::AwaitSources { holder.writes } else { Registers::default() };
            *holder = Footprint { writes, ..Footprint::default() };
        }
        match (step.completion, step.token) {
            (Completion::InOrder(pipe), _) => {
                let held = &mut self.pipes[pipe as usize][..depth(pipe)];
                held.rotate_right(1);
                held[0] = step.footprint;
            }
            // It has read its predicate by the time that it leaves.
            (_, Some(number)) => {
                self.tokens[usize::from(number)] = Footprint {
                    reads: step.footprint.reads.without(Registers::INTERLOCKED),
                    ..step.footprint
                };
            }
            _ => {}
        }
        waits
    }

    /// Takes in another path, and says whether that adds anything.
    pub fn join(&mut self, other: &Self) -> bool {
        let ours = self.pipes.as_flattened_mut().iter_mut().chain(&mut self.tokens);
        let theirs = other.pipes.as_flattened().iter().chain(&other.tokens);
        ours.zip(theirs).fold(false, |has_grown, (ours, &theirs)| {
            let before = *ours;
            *ours |= theirs;
            has_grown || *ours != before
        })
    }
}
