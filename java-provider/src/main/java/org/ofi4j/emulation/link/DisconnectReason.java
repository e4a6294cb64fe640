package org.ofi4j.emulation.link;

/** Why a connection ended. */
public enum DisconnectReason {
    /** The host answered that nobody listens there. */
    REFUSED,
    /** The host could not be reached, or this one lacks the means to connect. */
    UNREACHABLE,
    /** This link's settings rule the address out, so dialling again is useless. */
    FORBIDDEN,
    /** An established connection was closed or reset, or its peer died. */
    BROKEN
}
