package org.ofi4j.conformance.remote;

/** What a client asks of an agent. A request starts with the ordinal, so a change here is a new protocol version. */
enum AgentCall {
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
    AgentMessage request() {
        return new AgentMessage().putEnum(this);
    }

    /** A request for this call on one of the agent's objects. */
    AgentMessage on(long handle) {
        return request().putLong(handle);
    }
}
