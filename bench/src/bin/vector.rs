//! Beside the vector stack: the plain stack with `ed25519-simd`, which checks eight signatures at
//! once. Both sides are built with `-C target-cpu=native`, and the processor needs AVX-512 IFMA.

#[cfg(not(target_feature = "avx512ifma"))]
fn main() {
    eprintln!("The vector stack was not timed, because this build has no AVX-512 IFMA.");
}

#[cfg(target_feature = "avx512ifma")]
fn main() {
    use ed25519_simd::{DalekVerifier, HotKeyCache, VerifyInput};
    use vitni::{Expect, Verifier, keys::Algorithm, signing::SignedReceipt};
    use vitni_bench::{
        Target, heading,
        peers::{Opened, Registry},
        race_on_thread, receipts, row,
    };

    const KEYS: usize = 20;
    const ROUND: usize = 2048;
    const BATCH: usize = 128;

    let (performers, keyring) = receipts::performers(Algorithm::EdDsa, KEYS);
    let (verifier, all) = (Verifier::new(keyring), receipts::signed(&performers, 10 * ROUND));
    let ours =
        |receipts| assert!(verifier.verify_all(receipts, &Expect::any()).iter().all(Result::is_ok));
    (0..5).for_each(|_| ours(&all));

    let registry = Registry::<[u8; 32]>::new(&performers, |key| key.try_into().unwrap());
    let mut vector = DalekVerifier::with_cache(HotKeyCache::with_capacity(KEYS));
    let mut theirs = |batch: &[SignedReceipt]| {
        let opened: Vec<_> = batch.iter().map(|signed| Opened::new(signed).unwrap()).collect();
        let inputs: Vec<_> = (opened.iter())
            .map(|opened| VerifyInput {
                public_key: *registry.key_for(opened).unwrap(),
                signature: opened.signature[..].try_into().unwrap(),
                message: opened.message,
            })
            .collect();
        let mut verdicts = [false; BATCH];
        vector.verify_batch(&inputs, &mut verdicts);
        assert!(verdicts == [true; BATCH] && opened.into_iter().all(|it| it.finish().is_some()));
    };

    let [mut a, mut b] = [0, 5].map(|skip| all.chunks(ROUND).cycle().skip(skip));
    let [ours, peer] = race_on_thread(
        19,
        [&mut || ours(a.next().unwrap()), &mut || {
            b.next().unwrap().chunks(BATCH).for_each(&mut theirs)
        }],
    )
    .map(|time| time / ROUND as u32);
    heading("Built for this processor, one thread, time per receipt");
    row("EdDSA: in bulk with AVX-512, 20 keys", ours, "vector stack", peer, Target::Faster(1.2));
}
