package org.ofi4j.cli.soak;

import java.io.IOException;
import java.util.SplittableRandom;

/** What a client does between its introduction and the close of its domain. */
enum ClientBehaviour {
    /** It makes some exchanges, and says goodbye. */
    POLITE(50),
    /** It stops polling in the middle of an exchange, and then goes on. */
    STALLS(10),
    FLOODS(4),
    /** It says goodbye in the middle of an exchange. */
    HURRIES(10),
    /** It closes in the middle of an exchange, without a word. */
    QUITS(21),
    /** It closes without having sent anything. */
    MUTE(5);

    private static final int MAX_EXCHANGES = 6;
    private static final int MAX_STEPS = 4;
    private static final int MAX_STALL_MILLIS = 1500;
    private static final int FLOOD_MESSAGES = 1000;

    private final int percent;

    ClientBehaviour(int percent) {
        this.percent = percent;
    }

    static ClientBehaviour draw(SplittableRandom random) {
        int left = random.nextInt(100);
        for (ClientBehaviour behaviour : values()) {
            left -= behaviour.percent;
            if (left < 0) {
                return behaviour;
            }
        }
        throw new AssertionError("the shares add up to 100");
    }

    void play(Client client, SplittableRandom random) throws IOException, InterruptedException {
        if (this == MUTE) {
            return;
        }
        // The others may also misbehave in their very first exchange, before the two sides have shaken hands.
        for (int i = random.nextInt(MAX_EXCHANGES) + (this == POLITE ? 1 : 0); i > 0; i--) {
            client.beginAny();
            client.finish();
        }
        if (this == FLOODS) {
            client.beginFlood(FLOOD_MESSAGES);
        } else if (this != POLITE) {
            client.beginLong();
            client.advance(1 + random.nextInt(MAX_STEPS));
        }
        if (this == STALLS) {
            Thread.sleep(random.nextInt(MAX_STALL_MILLIS));
        }
        if (this == HURRIES) {
            client.beginGoodbye();
            client.advance(2);
        } else if (this != QUITS) {
            client.finish();
            client.beginGoodbye();
            client.finish();
        }
    }
}
