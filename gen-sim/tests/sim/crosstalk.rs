//! Lanes that read what was changed while they were waiting.

use gen_sim::CrosstalkKind::{self, Flag, NoMask, OtherLane};
use gen_sim::{Executable, Statistics};

use crate::rig::{END, Rig, parse};

/// Work-items 0 to 3 run `arm` while 4 to 7 wait, and then all run `after`. At first r20 holds their
/// ids, r21 their offsets, and f1.0 is set for all.
fn leads(arm: &str, after: &str) -> Vec<(CrosstalkKind, u64)> {
    let rig = Rig::new().items(8, 8);
    let lines = format!(
        "mov (8|M0) r20.0<1>:d r1.0<8;8,1>:uw
        shl (8|M0) r21.0<1>:d r20.0<8;8,1>:d 2:w
        cmp (8|M0) (ge)f1.0 null<1>:d r20.0<8;8,1>:d 0:w
        cmp (8|M0) (lt)f0.0 null<1>:d r20.0<8;8,1>:d 4:w
        (f0.0) if (8|M0) END END
            {arm}
        END:
        endif (8|M0) NEXT
        NEXT:
        {after}{END}"
    );
    let (executable, mut found) = (Executable::from_instructions(&rig.info, parse(&lines)), vec![]);
    let watched = rig.launch_by(|memory, launch| {
        found = executable.crosstalk(memory, launch)?;
        Ok(Statistics::default())
    });
    watched.unwrap();
    found.into_iter().map(|lead| (lead.kind, lead.work_item.global[0])).collect()
}

const READ: &str = "add (8|M0) r22.0<1>:d r20.0<8;8,1>:d 1:w";
const STORE: &str = "sends (8|M0) null r21 r20 0x4C 0x02026E01";
const PREDICATED: &str = "(f1.0) mov (8|M0) r22.0<1>:d 1:w";

#[test]
fn a_change_to_a_waiting_lane_counts_when_it_is_read() {
    let scalar = "(W) add (1|M0) r22.0<1>:d r20.1<0;1,0>:d 1:w";
    for (arm, after, lead) in [
        ("(W) mov (1|M0) r20.5<1>:d 9:w", READ, (NoMask, 5)),
        ("(W) mov (1|M0) r20.6<1>:d 9:w", STORE, (NoMask, 6)),
        ("(W) mov (1|M0) r20.1<1>:d 9:w", scalar, (NoMask, 4)),
        ("mov (8|M0) r20.0<1>:d 9:w", &scalar.replace("(1|", "(8|"), (OtherLane, 4)),
        ("mov (8|M0) r20.0<1>:q 9:w", READ, (OtherLane, 4)),
        ("(W) mov (1|M0) f1.0<1>:uw 0x7F:uw", PREDICATED, (Flag, 7)),
    ] {
        assert_eq!(leads(arm, after), [lead], "{arm}");
        assert_eq!(leads(arm, ""), [], "{arm}");
    }
}

#[test]
fn what_leaves_a_waiting_lane_its_values_does_not_count() {
    let set_again = format!("mov (8|M0) r20.0<1>:d 9:w\n{READ}");
    for (arm, after) in [
        ("mov (8|M0) r20.0<1>:d 9:w", READ),
        ("send (8|M0) r20 r21 0xC 0x02106E01", STORE),
        ("cmp (8|M0) (lt)f1.0 null<1>:d r20.0<8;8,1>:d 0:w", PREDICATED),
        ("(W) mov (1|M0) r20.5<1>:d 5:w", READ),
        ("(W) mov (1|M0) r20.5<1>:d 9:w", &set_again),
        ("mov (8|M0) r20.0<1>:d 9:w", "(W) mov (8|M0) r22.0<1>:d r20.0<8;8,1>:d"),
    ] {
        assert_eq!(leads(arm, after), [], "{arm}");
    }
}
