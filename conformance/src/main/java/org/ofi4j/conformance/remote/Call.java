package org.ofi4j.conformance.remote;

/** What a driver asks of an agent. A request starts with the ordinal, so a change here is a new protocol version. */
enum Call {
    TARGETS,
    SERVED,
    DEVICES,
    FINISH,
    ABANDON,
    LAST_CRASH,
    INTERRUPT,
    ALLOCATE,
    PUSH,
    PULL,
    FREE,
    OPEN_DOMAIN,
    ATOMIC_LIMIT,
    HOLD,
    RELEASE,
    TIMEOUT,
    KILL,
    SILENCE,
    REGISTER,
    CLOSE_REGION,
    OPEN_QUEUE,
    POLL,
    AWAIT_QUEUE,
    SIGNAL,
    WAKE,
    OPEN_COUNTER,
    READ_COUNTER,
    ADD_COUNTER,
    SET_COUNTER,
    AWAIT_COUNTER,
    OPEN_ENDPOINT,
    INSERT,
    REMOVE,
    POST,
    FLUSH,
    CANCEL,
    CLOSE;

    /** A request for this call. */
    Message request() {
        return new Message().putEnum(this);
    }

    /** A request for this call on one of the agent's objects. */
    Message on(long handle) {
        return request().putLong(handle);
    }
}
