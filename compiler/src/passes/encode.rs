//! `encode`: validates the instructions and writes them as bytes, compacted where they can be.

use gen_isa::{Code, Compaction, Isa, Kernel, LineTable, SourceLine};
use genlab_ir::Position;

use crate::bugs::plant;
use crate::machine::Emitted;
use crate::placed::Placed;
use crate::{Compiled, Error, Spot};

pub(crate) fn encode(
    Placed { info, code: Emitted { instructions, positions }, data, globals, spill_bytes, .. }: Placed,
) -> Result<Compiled, Error> {
    let code = gen_isa::encode_legal(info.isa, &instructions, Compaction::WherePossible);
    let code = code.map_err(|violation| Error::IllegalCode {
        spot: Spot::Code(violation.instruction),
        instruction: instructions[violation.instruction.0 as usize].to_string(),
        reason: violation.reason().to_string(),
    })?;
    plant!(JumpOffsetOverflow => let code = crate::bugs::with_cut_jumps(info.isa, instructions)?);
    let lines = line_table(info.isa, &code, &positions);
    Ok(Compiled { globals, kernel: Kernel { info, code }, data, spill_bytes, lines })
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
