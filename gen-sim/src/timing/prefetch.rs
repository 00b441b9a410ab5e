//! A prefetch is a load that asks for no response. Only timing cares which memory it names.

use std::borrow::Cow;

use gen_isa::{Descriptor, Grf, Instruction, Isa, Message, Operands};

use crate::eu::envelope::{AddressRegister, descriptors};

/// The bits of a descriptor that give the length of its response.
const RESPONSE_LENGTH: u32 = 0x1F << 20;

/// For a prefetch, a load of the same memory with room for any response. Anything else stays as it is.
pub(super) fn as_load<'a>(
    instruction: &'a Instruction,
    a0: &AddressRegister,
    isa: Isa,
) -> Cow<'a, Instruction> {
    let mut result = Cow::Borrowed(instruction);
    if let Operands::Send(send) = &instruction.operands
        && let Ok(bits) = descriptors(send, a0)
        && bits.message(isa, instruction.channels.size) == Ok(Message::Prefetch)
        && let Operands::Send(load) = &mut result.to_mut().operands
    {
        load.descriptor = Descriptor::Immediate(bits.descriptor | RESPONSE_LENGTH);
        load.response = Some(Grf(0));
    }
    result
}
