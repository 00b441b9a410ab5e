//! Between the native form of an instruction and the 8-byte one.
//!
//! Compaction changes no meaning, so it works on bits alone. An instruction compacts exactly when
//! expanding the result gives its bits back: no rule here says which fields may be dropped.

use crate::isa::{CompactForm, FILE_IMMEDIATE, Word};
use crate::{Form, Isa};

impl CompactForm {
    #[inline(always)]
    fn expand(&self, compact: Word, native: &mut Word) {
        for &(from, to) in self.copied {
            native.set(to, compact.get(from));
        }
        for list in self.indexed {
            native.scatter(list.pieces, list.values[compact.get(list.index) as usize]);
        }
    }

    #[inline(always)]
    fn compact(&self, native: Word, compact: &mut Word) -> Option<()> {
        for list in self.indexed {
            let wanted = native.gather(list.pieces);
            compact.set(list.index, list.values.iter().position(|&value| value == wanted)? as u32);
        }
        for &(to, from) in self.copied {
            compact.set(to, native.get(from));
        }
        Some(())
    }
}

fn is_ternary(isa: Isa, word: Word) -> bool {
    let opcode = isa.definition().opcodes.opcode(word.get(isa.encoding().opcode));
    opcode.is_some_and(|opcode| opcode.form() == Form::Ternary)
}

fn has_immediate(isa: Isa, native: Word) -> bool {
    isa.encoding().sources.iter().any(|source| native.get(source.place.file) == FILE_IMMEDIATE)
}

/// The native instruction that a compacted one stands for.
pub(super) fn expand(isa: Isa, compact: u64) -> Word {
    let (forms, immediate) = (&isa.definition().compact_forms, isa.encoding().immediate);
    let (compact, mut native) = (Word(compact.into()), Word::default());
    if is_ternary(isa, compact) {
        forms.ternary.expand(compact, &mut native);
        return native;
    }
    forms.common.expand(compact, &mut native);
    if has_immediate(isa, native) {
        let unused = u32::BITS - forms.short_immediate.iter().map(|part| part.width).sum::<u32>();
        let value = (compact.gather(&forms.short_immediate) as i32) << unused >> unused;
        // The immediate overlaps src1's subregister.
        native = native.without(immediate);
        native.set(immediate, value as u32);
    } else {
        forms.second_source.expand(compact, &mut native);
    }
    native
}

/// The compacted form of a native instruction, if it has one.
pub(super) fn compact(isa: Isa, native: Word) -> Option<u64> {
    let (forms, layout) = (&isa.definition().compact_forms, isa.encoding());
    let mut compact = Word::default();
    if is_ternary(isa, native) {
        forms.ternary.compact(native, &mut compact)?;
    } else if has_immediate(isa, native) {
        forms.common.compact(native.without(layout.immediate), &mut compact)?;
        compact.scatter(&forms.short_immediate, native.get(layout.immediate).into());
    } else {
        forms.common.compact(native, &mut compact)?;
        forms.second_source.compact(native, &mut compact)?;
    }
    compact.set(layout.compacted, true);
    let compact = compact.0 as u64;
    (expand(isa, compact) == native).then_some(compact)
}
