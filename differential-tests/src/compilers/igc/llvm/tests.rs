use genlab_launch::{Buffer, Element, Format, HostArgument};

use super::run;
use crate::case::Case;
use crate::compilers::{ListingRun, Poison};

/// Four work-items each store the `%x` that some lines compute from their `%id`.
fn stored_by(lines: &str) -> ListingRun {
    stored_under(lines, Poison::Harmless)
}

fn stored_under(lines: &str, poison: Poison) -> ListingRun {
    let listing = format!(
        "\ndefine spir_kernel void @k(ptr addrspace(1) align 4 %out, i16 %localIdX) #0 {{\nentry:\n  \
         %id = zext i16 %localIdX to i32\n{lines}\n  \
         %p = getelementptr inbounds i8, ptr addrspace(1) %out, i32 %id\n  \
         store i8 %x, ptr addrspace(1) %p, align 1, !note !3\n  ret void\n}}\n"
    );
    let out = Buffer::new(vec![0; 4], Format { element: Element::Uchar, hex: false }, true);
    let (kernel, size) = (genlab_ir::Kernel::new("k"), [4, 1, 1]);
    run(
        &listing,
        "k",
        &Case::new(kernel, size, size, vec![HostArgument::Buffer(out)]),
        1000,
        poison,
    )
}

#[test]
fn work_items_meet_again_after_a_loop_that_they_leave_at_different_times() {
    // The exit comes first in the text, and only those still in the loop count in its sum.
    let lines = "  br label %loop
done:
  %all = call i8 @llvm.genx.GenISA.WaveAll.i8(i8 10, i8 0, i1 true, i32 0)
  %x = add nsw i8 %all, %sum
  br label %end
loop:                                             ; preds = %loop, %entry
  %trip = phi i32 [ 0, %entry ], [ %next, %test ]
  %before = phi i8 [ 0, %entry ], [ %sum, %test ]
  %here = call i8 @llvm.genx.GenISA.WaveAll.i8(i8 1, i8 0, i1 true, i32 0)
  %sum = add i8 %before, %here
  %next = add i32 %trip, 1
  switch i32 %trip, label %test [
    i32 9, label %done
  ]
test:
  %more = icmp ult i32 %trip, %id
  br i1 %more, label %loop, label %done
end:";
    assert_eq!(stored_by(lines), ListingRun::Ended(vec![vec![44, 47, 49, 50]]));
}

#[test]
fn what_is_not_understood_gives_no_values() {
    let unknown = stored_by("  %x = call i8 @llvm.genx.GenISA.novel.i8(i32 %id)");
    assert_eq!(
        unknown,
        ListingRun::NotUnderstood("the function `llvm.genx.GenISA.novel.i8`".into())
    );
    assert!(matches!(stored_by("  %x = add i8 1, <"), ListingRun::NotUnderstood(_)));
    assert_eq!(stored_by("  br label %l\nl:\n  br label %l\nnever:"), ListingRun::Endless);
}

#[test]
fn a_broken_promise_spoils_a_value_only_in_a_strict_run() {
    let lines = "  %small = trunc i32 %id to i8\n  %x = mul nuw nsw i8 %small, 50";
    assert_eq!(stored_by(lines), ListingRun::Ended(vec![vec![0, 50, 100, 150]]));
    assert_eq!(
        stored_under(lines, Poison::Spoils),
        ListingRun::Ended(vec![vec![0, 50, 100, !150]])
    );
}
