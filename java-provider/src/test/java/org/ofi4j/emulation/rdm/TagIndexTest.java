package org.ofi4j.emulation.rdm;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.ofi4j.internal.NodeList;

class TagIndexTest {
    private record Item(long tag, int serial) {}

    @Test
    void itemsWithOneTagKeepTheirOrderWhileItGrows() {
        TagIndex<Item> index = new TagIndex<>(Item::tag);
        List<NodeList.Node<Item>> held = new ArrayList<>();
        Random random = new Random(1);
        for (int serial = 0; serial < 2000; serial++) {
            long tag = (long) random.nextInt(100) << (8 * random.nextInt(8));
            NodeList.Node<Item> added = new NodeList.Node<>(new Item(tag, serial));
            index.add(tag, added);
            held.add(added);
            if (random.nextInt(3) == 0) {
                index.remove(held.remove(random.nextInt(held.size())));
            }

            List<Item> found = new ArrayList<>();
            for (NodeList.Node<Item> node = index.first(tag); node != null; node = node.next()) {
                found.add(node.item);
            }
            found.removeIf(item -> item.tag != tag);
            assertThat(found)
                    .isEqualTo(held.stream()
                            .map(node -> node.item)
                            .filter(item -> item.tag == tag)
                            .toList());
        }
    }
}
