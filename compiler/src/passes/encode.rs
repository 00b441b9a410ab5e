//! `encode`: validates the instructions and writes them as bytes, compacted where they can be.

use gen_isa::{Code, Compaction, Instruction, Isa, Kernel, Label, LineTable, SourceLine};
use genlab_ir::Position;

use super::regalloc::Allocated;
use crate::{Bug, Compiled, Error};

pub(crate) fn encode(
    Allocated { info, mut instructions, positions, data, spill_bytes, .. }: Allocated,
) -> Result<Compiled, Error> {
    let illegal = |instructions: &[Instruction], label: Label, reason| Error::IllegalCode {
        instruction: instructions[label.0 as usize].to_string(),
        reason,
    };
    let mut code = gen_isa::encode_legal(info.isa, &instructions, Compaction::WherePossible)
        .map_err(|error| illegal(&instructions, error.instruction, error.reason().to_string()))?;
    if Bug::JumpOffsetOverflow.is_planted() {
        for (here, branch) in (0_u32..).zip(&mut instructions) {
            let cut = |target: u32| target.wrapping_sub(here).cast_signed() << 25 >> 25;
            branch
                .labels_mut()
                .for_each(|label| label.0 = here.saturating_add_signed(cut(label.0)));
        }
        code = gen_isa::encode(info.isa, &instructions, Compaction::WherePossible).map_err(
            |error| illegal(&instructions, error.instruction, error.problem.to_string()),
        )?;
    }
    let lines = line_table(info.isa, &code, &positions);
    Ok(Compiled { kernel: Kernel { info, code }, data, spill_bytes, lines })
}

fn line_table(isa: Isa, code: &[u8], positions: &[Option<Position>]) -> Option<LineTable> {
    positions.iter().flatten().next()?;
    let (code, mut table) = (Code::decode(isa, code).ok()?, LineTable::default());
    for (span, position) in code.addresses().windows(2).zip(positions) {
        if let Some(Position { file, line, column, .. }) = position {
            table.push(span[0]..span[1], SourceLine::new(&**file, *line), *column);
        }
    }
    Some(table)
}
