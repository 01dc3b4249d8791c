from personaworlds.transforms.world.platforms.display_fields import add_display_fields
from tests import lives


def test_an_items_display_fields_do_not_depend_on_other_items():
    items = lives.catalogue().select("item_id")
    displayed = add_display_fields(items)
    assert add_display_fields(items[::7]).equals(displayed[::7])
    assert displayed["content_type"].n_unique() == 3
    assert displayed["creator"].n_unique() > 0.8 * items.height
    assert add_display_fields(items.clear()).schema == displayed.schema
