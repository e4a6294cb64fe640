package org.ofi4j.spark.transport;

import static org.assertj.core.api.Assertions.assertThat;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.CompositeByteBuf;
import io.netty.buffer.Unpooled;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A sink that keeps all that it gets, as a task that does not read would, until the test checks it. */
class Outcome implements BlockSink {
    final List<BlockName> names;
    private final boolean writesToDisk;
    private final List<ByteBuf> blocks = new ArrayList<>();
    private CompositeByteBuf current = Unpooled.compositeBuffer(Integer.MAX_VALUE);
    private final List<Throwable> failures = new ArrayList<>();

    Outcome(List<BlockName> names, boolean writesToDisk) {
        this.names = names;
        this.writesToDisk = writesToDisk;
    }

    @Override
    public boolean writesToDisk() {
        return writesToDisk;
    }

    @Override
    public synchronized void accept(ByteBuf part, boolean endsBlock) throws IOException {
        assertThat(hasEnded()).isFalse();
        current.addComponent(true, writesToDisk ? Unpooled.wrappedBuffer(ByteBufUtil.getBytes(part)) : part.retain());
        if (endsBlock) {
            blocks.add(current);
            current = Unpooled.compositeBuffer(Integer.MAX_VALUE);
        }
    }

    @Override
    public synchronized void fail(Throwable cause) {
        failures.add(cause);
    }

    synchronized boolean hasEnded() {
        return !failures.isEmpty() || blocks.size() == names.size();
    }

    void assertWhole() {
        assertThat(check()).isNull();
    }

    /** Checks every byte that has come, even of an unfinished block, releases them, and returns the failure. */
    synchronized @Nullable Throwable check() {
        assertThat(failures).hasSize(blocks.size() == names.size() ? 0 : 1);
        for (int index = 0; index < blocks.size(); index++) {
            byte[] expected = Host.contentOf(names.get(index));
            assertThat(Arrays.mismatch(ByteBufUtil.getBytes(blocks.get(index)), expected))
                    .isEqualTo(-1);
        }
        if (current.isReadable()) {
            byte[] start = ByteBufUtil.getBytes(current);
            assertThat(Arrays.mismatch(start, Host.contentOf(names.get(blocks.size()))))
                    .isEqualTo(start.length);
        }
        blocks.forEach(ByteBuf::release);
        current.release();
        return failures.isEmpty() ? null : failures.get(0);
    }
}
