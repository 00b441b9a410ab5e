//! What one instruction may say to the software scoreboard. Whether it says enough is not asked here.

use super::{Check, Rule, regions, require, require_on};
use crate::*;

pub(super) fn check(isa: Isa, instruction: &Instruction) -> Check {
    let token = instruction.annotation.token;
    require(
        token.is_none_or(|token| u32::from(token.number) < isa.token_count()),
        Rule::TokenBounds,
    )?;
    if let Operands::Sync { function, argument: Some(argument) } = instruction.operands {
        sync_argument(isa, function, argument)?;
    }

    let sets_token = token.is_some_and(|token| token.usage == TokenUse::Set);
    if isa.completion(instruction) != Completion::OutOfOrder {
        return require(!sets_token, Rule::UnwantedToken);
    }
    // Mesa ends every thread with a send that has a distance and no token.
    let Annotation { distance, .. } = instruction.annotation;
    let waits = token.is_some() || distance.is_some() && !instruction.options.end_of_thread;
    require_on(
        isa,
        sets_token || !waits || !instruction.opcode.form().is_send(),
        Rule::SendAnnotation,
    )?;
    // The token of the last in a chain stands for them all, and nothing waits for a thread's end.
    let is_exempt = instruction.options.atomic || instruction.options.end_of_thread;
    require(sets_token || is_exempt, Rule::MissingToken)
}

fn sync_argument(isa: Isa, function: SyncFunction, argument: Source) -> Check {
    match (function, argument) {
        (SyncFunction::AllRead | SyncFunction::AllWritten, Source::Immediate { bits, .. }) => {
            return require(bits >> isa.token_count() == 0, Rule::TokenBounds);
        }
        (SyncFunction::Barrier, Source::Immediate { .. }) => {}
        (SyncFunction::Barrier, Source::Register { place, region, ty, modifiers }) => {
            let is_flag = matches!(place, Place::Arf { register: Arf::Flag(_), .. });
            let is_plain = region == Region::SCALAR && modifiers == Modifiers::NONE;
            require(is_flag && is_plain, Rule::SyncArgument)?;
            regions::bounds(isa, place, ty, ty.bytes())?;
        }
        _ => return Err(Rule::SyncArgument),
    }
    require_on(isa, false, Rule::NamedBarrier)
}
