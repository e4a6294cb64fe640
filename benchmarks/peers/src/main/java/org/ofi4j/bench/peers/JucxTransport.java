package org.ofi4j.bench.peers;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.Queue;
import org.ofi4j.bench.runner.ControlChannel;
import org.openucx.jucx.UcxUtils;
import org.openucx.jucx.ucp.UcpContext;
import org.openucx.jucx.ucp.UcpEndpoint;
import org.openucx.jucx.ucp.UcpEndpointParams;
import org.openucx.jucx.ucp.UcpParams;
import org.openucx.jucx.ucp.UcpRequest;
import org.openucx.jucx.ucp.UcpWorker;
import org.openucx.jucx.ucp.UcpWorkerParams;
import org.openucx.jucx.ucs.UcsConstants;

/**
 * JUCX's tagged messages, with its fastest settings: a worker for one thread, no wake-up feature, raw addresses of a
 * known memory type, and requests that are looked at, since a callback costs a call from C into Java.
 */
final class JucxTransport implements PeerTransport {
    private static final int HOST = UcsConstants.MEMORY_TYPE.UCS_MEMORY_TYPE_HOST;
    private static final long TAG = 1;
    private static final long EXACT = -1;

    private final UcpContext context = new UcpContext(new UcpParams().requestTagFeature());
    private final UcpWorker worker = context.newWorker(new UcpWorkerParams());
    private final UcpEndpoint endpoint;
    private final Queue<UcpRequest> sends = new ArrayDeque<>();
    private final Queue<UcpRequest> receives = new ArrayDeque<>();
    private ByteBuffer outgoing = ByteBuffer.allocateDirect(1);
    private ByteBuffer incoming = ByteBuffer.allocateDirect(1);
    private long from;
    private long into;
    private int outgoingBytes;
    private int incomingBytes;

    JucxTransport(ControlChannel control) throws InterruptedException {
        ByteBuffer address = worker.getAddress();
        byte[] own = new byte[address.remaining()];
        address.get(own);
        byte[] theirs = control.exchange(own);
        endpoint = worker.newEndpoint(new UcpEndpointParams()
                .setName(control.leads ? "leader" : "follower")
                .setUcpAddress(ByteBuffer.allocateDirect(theirs.length).put(0, theirs)));
    }

    @Override
    public void prepare(int outgoingBytes, int incomingBytes) {
        this.outgoingBytes = outgoingBytes;
        this.incomingBytes = incomingBytes;
        outgoing = PeerTransport.atLeast(outgoingBytes, outgoing);
        incoming = PeerTransport.atLeast(incomingBytes, incoming);
        from = UcxUtils.getAddress(outgoing);
        into = UcxUtils.getAddress(incoming);
    }

    @Override
    public void postReceive() {
        receives.add(worker.recvTaggedNonBlocking(into, incomingBytes, TAG, EXACT, null, HOST));
    }

    @Override
    public boolean trySend(boolean more) {
        sends.add(endpoint.sendTaggedNonBlocking(from, outgoingBytes, TAG, null, HOST));
        return true;
    }

    @Override
    public int poll() throws IOException {
        try {
            worker.progress();
        } catch (Exception e) {
            throw new IOException("UCX failed: " + e.getMessage(), e);
        }
        reap(sends);
        return reap(receives);
    }

    private static int reap(Queue<UcpRequest> requests) throws IOException {
        int ended = 0;
        for (; !requests.isEmpty() && requests.element().isCompleted(); ended++) {
            int status = requests.remove().getStatus();
            if (status != UcsConstants.STATUS.UCS_OK) {
                throw new IOException("a request of UCX ended with status " + status);
            }
        }
        return ended;
    }

    @Override
    public boolean isSending() {
        return !sends.isEmpty();
    }

    @Override
    public void close() {
        worker.close();
        context.close();
    }
}
