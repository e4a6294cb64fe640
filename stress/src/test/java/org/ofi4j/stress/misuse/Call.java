package org.ofi4j.stress.misuse;

import java.util.Arrays;
import java.util.Collections;
import java.util.random.RandomGenerator;

/** The kinds of call, with their weights. */
enum Call {
    SEND(1200),
    RECEIVE(1200),
    SEND_TAGGED(500),
    RECEIVE_TAGGED(500),
    MULTI_RECEIVE(20),
    WRITE(600),
    READ(400),
    PEEK(150),
    CLAIM(40),
    CANCEL(100),
    FLUSH(150),
    POLL(3000),
    AWAIT(200),
    SIGNAL(80),
    TRY_WAIT(30),
    DESCRIPTOR(10),
    COUNT(100),
    AWAIT_COUNT(20),
    TOUCH_BYTES(100),
    INSPECT(20),
    INTERRUPT(40),
    CLOSE_PEER(30),
    RENEW_BLOCK(40),
    RENEW_SCRATCH(15),
    RENEW_QUEUE(3),
    RENEW_COUNTER(3),
    RENEW_ENDPOINT(6),
    RENEW_DOMAIN(1);

    private final int weight;

    Call(int weight) {
        this.weight = weight;
    }

    /** A table to draw from. It leaves some kinds out, since a state that one kind destroys is otherwise never deep. */
    static Call[] mix(RandomGenerator random) {
        return Arrays.stream(values())
                .filter(call -> call == POLL || random.nextInt(4) > 0)
                .flatMap(call -> Collections.nCopies(call.weight, call).stream())
                .toArray(Call[]::new);
    }
}
