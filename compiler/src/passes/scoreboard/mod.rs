//! `scoreboard`: makes each instruction say what it waits for, on the devices that need it.
//!
//! An instruction that runs in order is waited for by its *distance* in its pipe. One that runs out of
//! order sets a *token*, and others wait until it has read its sources or written its result.
//!
//! Invariants:
//! - [`InFlight`] holds all that may still be running, on any path that the thread can take. A loop
//!   is followed until that stops growing, and no jump is counted on to empty a pipe.
//! - Dependences are between whole registers, whichever lanes are enabled.
//! - Setting a token waits for its last holder, so a token can always be used again.
//!
//! An instruction has room for one distance and one token. A further token goes on the instruction
//! before it if that has room, and otherwise on a `sync`.

mod in_flight;

use std::collections::BTreeSet;

use gen_isa::{
    Annotation, Channels, Completion, Distance, DistancePipe, Instruction, Isa, Label, Opcode,
    Operands, Source, SyncFunction, Token, TokenUse, Type,
};

use crate::placed::{Footprint, Placed};
use in_flight::{InFlight, Step, Waits};

pub(crate) fn scoreboard(placed: &mut Placed) -> bool {
    let isa = placed.info.isa;
    placed.has_waits = true;
    if !isa.has_software_scoreboard() {
        return false;
    }
    let (is_target, linked) = (placed.targets(), placed.linked());
    let old = std::mem::take(&mut placed.code);
    let steps = assign_tokens(isa, &old.instructions);
    let waits = find_waits(&old.instructions, &steps, &is_target);

    let (code, mut starts) = (&mut placed.code, Vec::new());
    for (position, instruction) in old.instructions.into_iter().enumerate() {
        starts.push(Label(code.instructions.len() as u32));
        let may_go_back = !is_target[position] && position > linked;
        annotate(
            isa,
            instruction,
            steps[position].token,
            waits[position],
            may_go_back,
            &mut code.instructions,
        );
        if let Some(source) = old.positions.get(position) {
            code.positions.resize(code.instructions.len(), source.clone());
        }
    }
    for label in code.instructions.iter_mut().flat_map(Instruction::labels_mut) {
        *label = starts.get(label.0 as usize).copied().unwrap_or(*label);
    }
    true
}

/// Tokens take turns, but one whose result is needed passes to the reader, which then needs no wait.
fn assign_tokens(isa: Isa, code: &[Instruction]) -> Vec<Step> {
    let (mut in_flight, mut turn) = (InFlight::default(), 0);
    let step = |instruction| {
        let mut step = Step {
            footprint: Footprint::of(isa, instruction),
            completion: isa.completion(instruction),
            token: None,
        };
        if step.completion == Completion::OutOfOrder {
            let needed = in_flight.waits(&step).results;
            turn += u32::from(needed == 0);
            step.token =
                Some(
                    if needed == 0 { (turn - 1) % isa.token_count() } else { needed.ilog2() } as u8
                );
        }
        in_flight.issue(&step);
        step
    };
    code.iter().map(step).collect()
}

fn find_waits(code: &[Instruction], steps: &[Step], is_target: &[bool]) -> Vec<Waits> {
    let mut waits = vec![Waits::default(); code.len()];
    // At each target, and at the start.
    let mut states: Vec<Option<Box<InFlight>>> = vec![None; code.len()];
    states[0] = Some(Box::default());
    let mut pending = BTreeSet::from([0]);
    while let Some(start) = pending.pop_first() {
        let mut in_flight = states[start].as_deref().cloned().unwrap_or_default();
        for position in start..code.len() {
            waits[position] = in_flight.issue(&steps[position]);
            let falls_into = Some(position + 1).filter(|&next| is_target.get(next) == Some(&true));
            for target in code[position].labels().map(|label| label.0 as usize).chain(falls_into) {
                let Some(state) = states.get_mut(target) else { continue };
                let is_new = state.is_none();
                if state.get_or_insert_default().join(&in_flight) || is_new {
                    pending.insert(target);
                }
            }
            if falls_into.is_some() {
                break;
            }
        }
    }
    waits
}

/// Appends an instruction, and whatever else its waits need.
fn annotate(
    isa: Isa,
    mut instruction: Instruction,
    token: Option<u8>,
    mut waits: Waits,
    may_go_back: bool,
    code: &mut Vec<Instruction>,
) {
    let set = token.map(|number| Token { number, usage: TokenUse::Set });
    let distances = waits.distances(isa, &instruction);
    let fitting = |token| {
        let forms = distances.iter().map(|&distance| Annotation { distance, token });
        forms.into_iter().find(|&form| isa.can_annotate(instruction.opcode, form))
    };
    let with_wait = || waits.tokens().find_map(|token| fitting(Some(token)));
    let own = if set.is_some() { fitting(set) } else { with_wait().or(fitting(None)) };
    // `math` can say only the distance in the pipe of its sources.
    let apart = own.is_none().then(|| distances.last().copied().flatten()).flatten();
    let own = own.unwrap_or(Annotation { distance: None, token: set });
    own.token.inspect(|&token| waits.settle(token));

    if let Some(previous) =
        code.last_mut().filter(|it| may_go_back && it.annotation.token.is_none())
        && matches!(previous.operands, Operands::Alu { .. })
        && let Some(annotation) = (waits.tokens())
            .map(|token| Annotation { token: Some(token), ..previous.annotation })
            .find(|&annotation| isa.can_annotate(previous.opcode, annotation))
    {
        previous.annotation = annotation;
        annotation.token.inspect(|&token| waits.settle(token));
    }
    for (tokens, function, usage) in [
        (waits.sources, SyncFunction::AllRead, TokenUse::AwaitSources),
        (waits.results, SyncFunction::AllWritten, TokenUse::AwaitDestination),
    ] {
        code.extend(sync(tokens, function, usage));
    }
    code.extend(apart.map(|distance| wait(Annotation { distance: Some(distance), token: None })));
    instruction.annotation = own;
    code.push(instruction);
}

fn sync(tokens: u32, function: SyncFunction, usage: TokenUse) -> Option<Instruction> {
    let token = Some(Token { number: tokens.checked_ilog2()? as u8, usage });
    if tokens.is_power_of_two() {
        return Some(wait(Annotation { distance: None, token }));
    }
    let argument = Some(Source::Immediate { bits: tokens.into(), ty: Type::Ud });
    Some(Instruction { operands: Operands::Sync { function, argument }, ..wait(Annotation::NONE) })
}

/// An instruction that only waits.
fn wait(annotation: Annotation) -> Instruction {
    let operands = Operands::Sync { function: SyncFunction::Nop, argument: None };
    Instruction {
        no_mask: true,
        annotation,
        ..Instruction::new(Opcode::Sync, Channels::first(1), operands)
    }
}

impl Waits {
    /// The ways to say its distances, the most exact first. The last can stand on a `sync`, or else on any instruction.
    fn distances(&self, isa: Isa, instruction: &Instruction) -> Vec<Option<Distance>> {
        let needed = || {
            isa.in_order_pipes()
                .iter()
                .filter_map(|&pipe| Some((pipe, self.distances[pipe as usize]?)))
        };
        let Some((pipe, count)) = needed().min_by_key(|&(_, count)| count) else {
            return vec![None];
        };
        let is_alone = needed().count() == 1;
        let forms = [
            (is_alone, DistancePipe::Named(pipe)),
            (is_alone && isa.inferred_pipe(instruction) == Some(pipe), DistancePipe::Inferred),
            (true, DistancePipe::All),
        ];
        forms
            .into_iter()
            .filter(|form| form.0)
            .map(|(_, pipe)| Some(Distance { count, pipe }))
            .collect()
    }
}
