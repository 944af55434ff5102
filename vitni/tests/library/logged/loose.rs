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

/// A store that lacks its earlier checkpoints.
struct Forgetful(LooseProof);

impl ProofStore for Forgetful {
    fn proofs(
        &self,
        entries: &[Entry],
        trust: &Trust,
    ) -> Result<Vec<Option<Proof>>, Box<dyn std::error::Error + Send + Sync>> {
        self.0.proofs(entries, trust)
    }

    fn shortfall(&self, _: &Trust) -> Option<&'static str> {
        Some("its history is missing")
    }
}

#[test]
fn what_a_store_lacks_is_named_only_if_an_earlier_or_better_proof_could_have_helped() {
    for (world, witnesses, reason, is_named) in [
        (World::revoked(Revocation::Since(day(1))), 0, Reason::RevokedKey, true),
        (World::revoked(Revocation::Total), 0, Reason::RevokedKey, false),
        (World::new(), 1, Reason::BadProof, true),
    ] {
        let text = world.prove(&receipt(0), day(2), &[]);
        let store = Forgetful(LooseProof::new("proof", text.as_bytes()));
        let verdict =
            world.verifier(witnesses).verify(&receipt(0), &Expect::any().proofs_in(&store));
        let rejection = verdict.unwrap_err();
        let names_it = rejection.detail().ends_with("; its history is missing");
        assert_eq!((rejection.reason(), names_it), (reason, is_named));
    }
}
