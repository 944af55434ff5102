//! Proofs that do not come with their receipts.

use vitni::audit::{Audit, LooseProof};

use super::*;

#[test]
fn a_loose_proof_is_a_finding_only_if_it_fits_no_receipt() {
    let world = World::new();
    let text = world.prove(&receipt(0), day(1), &[]);
    assert_eq!(input::kind_of_key_file(world.trust.as_bytes()), Some("trust"));
    for (number, level, findings) in [(0, Level::L2, 0), (1, Level::L1, 1)] {
        let (proof, mut audit) = (LooseProof::new("proof", text.as_bytes()), Audit::new());
        let verdict = world.verifier(0).verify(&receipt(number), &Expect::any().proofs_in(&proof));
        audit.add_proof(&proof);
        assert_eq!((outcome(verdict), audit.finish().findings().count()), (Ok(level), findings));
    }
}
