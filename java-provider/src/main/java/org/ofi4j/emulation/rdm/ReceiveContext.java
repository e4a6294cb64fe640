package org.ofi4j.emulation.rdm;

import static java.util.Objects.requireNonNull;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import org.agrona.collections.Long2ObjectHashMap;
import org.jspecify.annotations.Nullable;
import org.ofi4j.ErrorCode;
import org.ofi4j.FabricException;
import org.ofi4j.OperationKind;
import org.ofi4j.internal.NodeList;
import org.ofi4j.spi.EfaStatus;
import org.ofi4j.spi.Entry;
import org.ofi4j.spi.Request;

/** The shared receive context: it matches posted receives and messages, whichever comes first, oldest with oldest. */
final class ReceiveContext {
    private final RdmEndpoint endpoint;
    private final int multiReceiveMinimum;
    private final NodeList<PostedReceive> untagged = new NodeList<>();
    private final NodeList<PostedReceive> masked = new NodeList<>();
    private final TagIndex<PostedReceive> exact = new TagIndex<>(receive -> receive.tag);
    private final NodeList<RxOperation> unexpected = new NodeList<>();
    private final NodeList<RxOperation> unexpectedTagged = new NodeList<>();
    private final TagIndex<RxOperation> unexpectedByTag = new TagIndex<>(message -> message.tag);
    private final Long2ObjectHashMap<RxOperation> claimed = new Long2ObjectHashMap<>();
    /** All receives that it has made, and the first of those that are free. */
    private final List<PostedReceive> made = new ArrayList<>();

    private @Nullable PostedReceive free;
    /** The receives that wait, from the first cancel on. A program that never cancels does not pay for it. */
    private @Nullable Long2ObjectHashMap<PostedReceive> byToken;

    private long serial;

    ReceiveContext(RdmEndpoint endpoint, int multiReceiveMinimum) {
        this.endpoint = endpoint;
        this.multiReceiveMinimum = multiReceiveMinimum;
    }

    void post(Request request, @Nullable RdmPeer sender) {
        if (request.has(Request.CLAIMED)) {
            takeClaimed(request);
            return;
        }
        PostedReceive receive = free != null ? free : new PostedReceive(made);
        free = receive.nextFree;
        receive.token = request.token;
        receive.serial = serial++;
        receive.tagged = request.has(Request.TAGGED);
        receive.tag = request.tag;
        receive.ignore = request.ignore;
        receive.multi = request.has(Request.MULTI_RECEIVE);
        receive.keepsLonger = request.has(Request.KEEP_LONGER) && !receive.multi;
        receive.used = 0;
        receive.sender = sender;
        if (request.kind == OperationKind.PEEK) {
            peek(request, oldestFor(receive));
            recycle(receive);
            return;
        }
        endpoint.gather(request, receive.bytes);
        RxOperation message = oldestFor(receive);
        if (message != null && receive.leaves(message.length)) {
            message.announceTo(receive);
            recycle(receive);
            return;
        }
        if (message == null || receive.multi) {
            enqueue(receive);
        }
        while (message != null) {
            forget(message);
            give(receive, message);
            message.advance();
            message = receive.inQueue.isLinked() ? oldestFor(receive) : null;
        }
    }

    private void peek(Request request, @Nullable RxOperation message) {
        if (message == null) {
            fail(request.token, ErrorCode.ENOMSG).tag = request.tag;
            return;
        }
        message.describe(request.token, EfaStatus.OK);
        if (request.has(Request.CLAIM)) {
            forget(message);
            message.claimed = true;
            claimed.put(request.token, message);
        } else if (request.has(Request.DISCARD)) {
            forget(message);
            drop(message);
        }
    }

    private void takeClaimed(Request request) {
        RxOperation message = requireNonNull(claimed.remove(request.token));
        if (request.kind == OperationKind.DISCARD) {
            message.describe(request.token, EfaStatus.OK);
            drop(message);
        } else {
            endpoint.gather(request, message.bytes);
            message.place(request.token);
            message.advance();
        }
    }

    /** Receives a message into nothing, so that its send ends. */
    private static void drop(RxOperation message) {
        message.place(Entry.NO_TOKEN);
        message.advance();
    }

    /** Gives a message whose turn has come to the oldest receive that takes it, or keeps it. */
    void match(RxOperation message) {
        PostedReceive receive = oldestFor(message.peer(), message.isTagged(), message.tag, 0);
        if (receive != null && receive.leaves(message.length)) {
            message.announceTo(receive);
            dequeue(receive);
            recycle(receive);
            receive = oldestFor(message.peer(), message.isTagged(), message.tag, message.length);
        }
        if (receive != null) {
            give(receive, message);
            return;
        }
        endpoint.operations.noteUnexpected(message, true);
        if (message.isTagged()) {
            unexpectedTagged.add(message.inArrivalOrder);
            unexpectedByTag.add(message.tag, message.withItsTag);
        } else {
            unexpected.add(message.inArrivalOrder);
        }
    }

    /** Does the same for a whole message and returns its entry, if it ends a plain receive in success. */
    @Nullable
    Entry tryFill(RdmPeer from, boolean tagged, long tag, ByteBuffer bytes, int at, int length) {
        PostedReceive receive = oldestFor(from, tagged, tag, 0);
        if (receive == null || receive.multi || length > receive.bytes.length() || !receive.bytes.isLive()) {
            return null;
        }
        receive.bytes.put(0, bytes, at, length);
        Entry entry = endpoint.bindings.received(receive.token, EfaStatus.OK);
        entry.length = length;
        entry.tag = tag;
        entry.source = from.index;
        endpoint.bindings.count(OperationKind.RECEIVE, false);
        dequeue(receive);
        recycle(receive);
        return entry;
    }

    /** Whether a receive is posted that would take such a message. */
    boolean awaits(@Nullable RdmPeer from, boolean tagged, long tag, long length) {
        return oldestFor(from, tagged, tag, length) != null;
    }

    private void give(PostedReceive receive, RxOperation message) {
        long offset = receive.used;
        long taken = Math.min(message.length, receive.bytes.length() - offset);
        message.bytes.add(receive.bytes, offset, taken);
        receive.used += taken;
        if (!receive.multi) {
            message.place(receive.token);
            dequeue(receive);
            recycle(receive);
            return;
        }
        receive.messagesInProgress++;
        message.placeIn(receive, offset);
        if (receive.bytes.length() - receive.used < multiReceiveMinimum) {
            dequeue(receive);
        }
    }

    /** A message in a multi-receive buffer has been reported. */
    void onMessageReported(PostedReceive buffer) {
        if (--buffer.messagesInProgress == 0 && !buffer.inQueue.isLinked()) {
            endpoint.bindings.received(buffer.token, EfaStatus.OK).flags = Entry.RELEASED | Entry.NO_MESSAGE;
            recycle(buffer);
        }
    }

    void cancel(long token) {
        PostedReceive receive = byToken().get(token);
        if (receive == null) {
            return;
        }
        if (receive.messagesInProgress > 0) {
            throw new FabricException(
                    ErrorCode.EAGAIN, "a message is landing in this multi-receive: poll, and cancel again");
        }
        Entry entry = fail(token, ErrorCode.ECANCELED);
        entry.tag = receive.tag;
        entry.flags = receive.multi ? Entry.RELEASED | Entry.NO_MESSAGE : 0;
        dequeue(receive);
        recycle(receive);
    }

    private Long2ObjectHashMap<PostedReceive> byToken() {
        if (byToken == null) {
            byToken = new Long2ObjectHashMap<>();
            for (PostedReceive receive : made) {
                if (receive.inQueue.isLinked()) {
                    byToken.put(receive.token, receive);
                }
            }
        }
        return byToken;
    }

    /** Takes a message out of the unexpected ones, if it is there. */
    void forget(RxOperation message) {
        endpoint.operations.noteUnexpected(message, false);
        message.inArrivalOrder.unlink();
        if (message.withItsTag.isLinked()) {
            unexpectedByTag.remove(message.withItsTag);
        }
    }

    private @Nullable RxOperation oldestFor(PostedReceive receive) {
        NodeList.Node<RxOperation> node = receive.isExact()
                ? unexpectedByTag.first(receive.tag)
                : (receive.tagged ? unexpectedTagged : unexpected).first();
        while (node != null
                && (!receive.takes(node.item.peer(), node.item.tag)
                        || (node.item.announced && receive.leaves(node.item.length)))) {
            node = node.next();
        }
        return node == null ? null : node.item;
    }

    /** The oldest receive that matches, but for those that would leave a message of this length. */
    private @Nullable PostedReceive oldestFor(@Nullable RdmPeer from, boolean tagged, long tag, long length) {
        PostedReceive receive = oldestFor(from, tag, length, (tagged ? masked : untagged).first());
        PostedReceive byTag = tagged ? oldestFor(from, tag, length, exact.first(tag)) : null;
        return receive == null || (byTag != null && byTag.serial < receive.serial) ? byTag : receive;
    }

    private static @Nullable PostedReceive oldestFor(
            @Nullable RdmPeer from, long tag, long length, NodeList.@Nullable Node<PostedReceive> node) {
        while (node != null && (!node.item.takes(from, tag) || node.item.leaves(length))) {
            node = node.next();
        }
        return node == null ? null : node.item;
    }

    private void enqueue(PostedReceive receive) {
        if (byToken != null) {
            byToken.put(receive.token, receive);
        }
        if (receive.isExact()) {
            exact.add(receive.tag, receive.inQueue);
        } else {
            (receive.tagged ? masked : untagged).add(receive.inQueue);
        }
    }

    private void dequeue(PostedReceive receive) {
        if (byToken != null) {
            byToken.remove(receive.token);
        }
        if (receive.isExact() && receive.inQueue.isLinked()) {
            exact.remove(receive.inQueue);
        }
        receive.inQueue.unlink();
    }

    private void recycle(PostedReceive receive) {
        receive.bytes.clear();
        receive.nextFree = free;
        free = receive;
    }

    /** An error of the context's own, whose provider error is, as in libfabric, its negated code. */
    private Entry fail(long token, ErrorCode code) {
        Entry entry = endpoint.bindings.received(token, EfaStatus.OK);
        entry.error = code;
        entry.providerError = -code.number();
        return entry;
    }
}
