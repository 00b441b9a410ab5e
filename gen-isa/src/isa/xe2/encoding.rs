//! The fields that Xe2 moves, to make room for a longer annotation and for wider registers.

use crate::isa::bits::{Codes, absent, bit, bits, codes, more_codes, zeros};
use crate::isa::encoding::*;
use crate::isa::xe_hpg;
use crate::isa::xe_lp::encoding::{destination, source, ternary};
use crate::{Arf, PredicateControl, SyncFunction, Type, Unit};

const BEFORE: Encoding = xe_hpg::DEFINITION.encoding;

pub(super) const ENCODING: Encoding = Encoding {
    execution_size: bits(20, 18, "execution size"),
    flag: bits(23, 21, "flag"),
    channel_offset: [bits(25, 24, "channel offset"), zeros(3, "")],
    predicate: bits(27, 26, "predicate"),
    accumulator_write: absent("option AccWrEn"),
    serialize: absent("option Serialize"),
    // Only these two operands have found a bit to start at an odd byte with.
    destination: destination(bit(33, "")),
    sources: [source(0, 3, bit(87, "")), source(1, 3, zeros(1, ""))],
    ternary: Ternary::Align1(&Align1Fields {
        reserved: [bit(49, "reserved bit 49"), bit(33, "reserved bit 33")],
        ..ternary(zeros(1, ""))
    }),
    sends: Sends::Routed(&RoutedSendFields {
        extended_immediate: &[
            bits(127, 124, "extended descriptor's immediate"),
            span(97, 96),
            span(65, 64),
            span(47, 43),
            zeros(3, ""),
            span(39, 35),
            zeros(11, ""),
        ],
        always_bindless: Some(Unit::Ugm),
        ..xe_hpg::SEND
    }),
    reserved_after_sources: [BEFORE.reserved_after_sources[0], bit(119, "reserved bit 119")],

    register_types: more_codes! { BEFORE.register_types; 8 => [Type::Bf8], 14 => [Type::Tf32], },
    predicates: codes! {
        1 => [PredicateControl::PerChannel],
        2 => [PredicateControl::AnyChannel], 3 => [PredicateControl::AllChannels],
    },
    arfs: more_codes! { BEFORE.arfs;
        0x32 => [Arf::Flag(2)], 0x33 => [Arf::Flag(3)],
        0x50 => [Arf::MessageControl(0)], 0x51 => [Arf::MessageControl(1)],
        0xD0 => [Arf::FlowControl(0)], 0xD1 => [Arf::FlowControl(1)], 0xD2 => [Arf::FlowControl(2)],
    },
    sync_functions: &[
        (0, SyncFunction::Nop),
        (2, SyncFunction::AllRead),
        (3, SyncFunction::AllWritten),
        (12, SyncFunction::Flush),
        (13, SyncFunction::Fence),
        (14, SyncFunction::Barrier),
        (15, SyncFunction::Host),
    ],
    address_per_row: 7,
    ..BEFORE
};
