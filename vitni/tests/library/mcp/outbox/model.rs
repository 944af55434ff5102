//! Random failures, cancellations and closes.

use std::collections::BTreeMap;

use proptest::{prelude::*, test_runner::RngSeed};

use super::{Host, is_one_chain, nonce, pick};
use crate::mcp::cancel;

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, cases: 400, ..ProptestConfig::default() })]

    #[test]
    fn each_receipt_is_recorded_exactly_once_or_handed_back(
        events in prop::collection::vec((0..16_u8, 0..8_usize, prop::bool::weighted(0.7)), 0..120),
        has_log: bool,
        batch_limit in 1..4_usize,
        recovers: bool,
        hangs: bool,
    ) {
        let mut host = Host::new(has_log, batch_limit);
        for (event, index, works) in events {
            match event {
                0..3 => _ = host.call(),
                3..6 => host.reply(index),
                6..9 => host.sign(index, works),
                9..11 => host.write(works),
                // The call stays among the open ones, so that its result may come late.
                11 => _ = host.open.get(index).copied().map(|id| host.client(&cancel(&id.to_string()))),
                12 => host.wait([300, 1100, 6000, 31_000][index % 4]),
                13 => _ = host.outbox.retry(host.rig.now),
                14 if works => host.close(),
                // Whoever was closing, or was waiting for a result, gives up.
                14 => host.give_up_closing(),
                _ => _ = pick(&mut host.held, index),
            }
            host.run();
        }
        let handed_back_before = host.handed_back.len();
        if recovers {
            host.give_up_closing();
            // The timers alone bring the backlog to disk.
            for _ in 0..3 {
                host.catch_up();
                host.wait(61_000);
            }
            prop_assert_eq!((host.outbox.backlog(), host.outbox.refusal()), (0, None));
        } else {
            let began = host.rig.now;
            host.close();
            while host.is_closing {
                // The signer fails slowly, or hangs.
                host.wait(3000);
                if !hangs {
                    host.sign(0, false);
                }
                host.write(false);
                prop_assert!(host.rig.now.since(began).as_secs() < 120, "the close does not end");
            }
        }
        prop_assert!(host.held.is_empty() && (!recovers || host.handed_back.len() == handed_back_before));

        let mut places = BTreeMap::<String, (usize, usize, usize)>::new();
        host.journal.iter().for_each(|it| places.entry(nonce(it)).or_default().0 += 1);
        host.log.iter().for_each(|it| places.entry(nonce(it)).or_default().1 += 1);
        host.handed_back.iter().for_each(|it| places.entry(nonce(it)).or_default().2 += 1);
        prop_assert_eq!(places.len(), host.drafted.len());
        for drafted in &host.drafted {
            let sound = [(1, has_log.into(), 0), (0, 0, 1), (has_log.into(), 0, 1)];
            prop_assert!(sound.contains(&places[drafted]), "{:?}", places[drafted]);
        }
        prop_assert!(host.handed_back.iter().all(|receipt| host.stderr.contains(receipt)));
    }

    #[test]
    fn the_journal_is_one_chain_in_whatever_order_the_signatures_come(
        events in prop::collection::vec((0..4_u8, 0..8_usize, prop::bool::weighted(0.8)), 0..80),
    ) {
        let mut host = Host::new(false, 2);
        host.answered_calls(6);
        for (event, index, works) in events {
            match event {
                0 => _ = (host.call(), host.outbox.retry(host.rig.now)),
                1 => host.reply(index),
                2 => host.sign(index, works),
                _ => host.write(works),
            }
            host.run();
            prop_assert!(is_one_chain(&host.journal));
        }
    }
}
