"""The memories that agents and studies use. Each implements `base.Memory`, so one can wrap or replace another."""
