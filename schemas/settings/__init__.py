"""All settings of a build."""

from pydantic import Field

from personaworlds.schemas.settings.chats import ChatsSettings
from personaworlds.schemas.settings.claims import ClaimsSettings
from personaworlds.schemas.settings.input import InputSettings, ItemsSettings
from personaworlds.schemas.settings.life import LifeSettings
from personaworlds.schemas.settings.privacy import PrivacySettings
from personaworlds.schemas.settings.release import ChecksSettings, OutputSettings, SourceSettings
from personaworlds.schemas.settings.section import Section
from personaworlds.schemas.settings.tasks import TasksSettings
from personaworlds.schemas.settings.topics import TopicsSettings
from personaworlds.schemas.settings.writer import WriterSettings


class Settings(Section):
    seed: int = Field(0, ge=0, lt=2**63)
    """Varies everything that is invented. Claims do not depend on it."""
    input: InputSettings = InputSettings()
    items: ItemsSettings = ItemsSettings()
    privacy: PrivacySettings = PrivacySettings()
    topics: TopicsSettings = TopicsSettings()
    claims: ClaimsSettings = ClaimsSettings()
    life: LifeSettings = LifeSettings()
    chats: ChatsSettings = ChatsSettings()
    writer: WriterSettings = WriterSettings()
    tasks: TasksSettings = TasksSettings()
    output: OutputSettings = OutputSettings()
    checks: ChecksSettings = ChecksSettings()
    source: SourceSettings = SourceSettings()
